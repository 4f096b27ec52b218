//! Paged and changing tool lists.

use crate::harness::*;

fn paged(pages: usize) -> Script {
    Script { page_size: Some(2), ..serving(reports(2 * pages)) }
}

fn catalogued_tools(sandbox: &Sandbox) -> Value {
    sandbox.run(&["catalog"]).expect_code(0).json()["servers"][0]["tools"].take()
}

fn replace_tools(client: &mut Client, tools: impl Into<Vec<Value>>) {
    client.call("notes__add", steps([Step::ReplaceTools(tools.into())])).echo();
}

fn pinned() -> Value {
    tool("pin", "Pin a note to the board").always_load(true)
}

#[test]
fn seventy_pages_are_read_to_the_end() {
    for era in [Era::Legacy, Era::Modern] {
        let (sandbox, _) = Sandbox::with_notes(Script { era, ..paged(70) });
        assert_eq!(catalogued_tools(&sandbox), json!(reports(140)));
        assert_eq!(sandbox.connect().search("report_139").hits()[0], "notes__report_139");
    }
}

#[test]
fn a_repeated_cursor_ends_the_list() {
    let (sandbox, _) = Sandbox::with_notes(Script { endless_pages: true, ..paged(3) });
    assert_eq!(catalogued_tools(&sandbox), json!(reports(6)));
}

#[test]
fn a_list_past_a_limit_gets_an_error_that_names_it() {
    for (limit, exactly_enough) in [("listPages", 4), ("tools", 8)] {
        let (mut sandbox, _) = Sandbox::with_notes(paged(4));
        sandbox.setting("limits", json!({limit: exactly_enough - 1}));
        let output = sandbox.run(&["status"]).expect_code(1);
        assert_mentions(&(output.stdout + &output.stderr), &[&format!("limits.{limit}")]);
        sandbox.setting("limits", json!({limit: exactly_enough}));
        assert_eq!(catalogued_tools(&sandbox), json!(reports(8)));
    }
}

#[test]
fn search_and_the_cache_follow_a_changed_list() {
    for era in [Era::Legacy, Era::Modern, Era::Dual] {
        let (sandbox, _) = Sandbox::with_notes(Script { era, ..notebook() });
        let mut client = sandbox.connect();
        replace_tools(&mut client, [tool("archive", "Archive an old note")]);
        assert_eq!(client.wait_for_hit("note", "notes__archive").hits(), ["notes__archive"]);
        assert_eq!(client.echo("notes__archive").tool, "archive");
        client.call("notes__add", json!({})).failure();
        client.close();
        assert_eq!(column(&catalogued_tools(&sandbox), "name"), ["archive"]);
    }
}

#[test]
fn a_change_among_deferred_tools_leaves_the_list_alone() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    let mut client = sandbox.connect();
    let before = client.list();
    replace_tools(&mut client, [tool("archive", "Archive an old note")]);
    client.wait_for_hit("archive", "notes__archive");
    assert_eq!(client.list().result(), before.result());
    client.assert_quiet();
}

#[test]
fn a_legacy_client_hears_of_a_new_always_loaded_tool() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let before = client.list();
    replace_tools(&mut client, [pinned()]);
    client.notification(LIST_CHANGED);
    let after = client.list();
    assert_eq!(after.loaded_tools(), ["notes__pin"]);
    assert_eq!(after.tool("search_tools"), before.tool("search_tools"));
}

#[test]
fn a_modern_client_hears_of_changes_on_live_subscriptions_only() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect_as(Era::Modern);
    client.list();
    let mut listen = |filter: Value| {
        let id = client.send("subscriptions/listen", json!({"notifications": filter}));
        let acknowledged = client.notification("notifications/subscriptions/acknowledged");
        assert_eq!(acknowledged["_meta"][SUBSCRIPTION_KEY], id);
        assert_eq!(acknowledged["notifications"], filter);
        id
    };
    listen(json!({}));
    let live = listen(json!({"toolsListChanged": true}));
    let cancelled = listen(json!({"toolsListChanged": true}));
    client.cancel(cancelled);

    replace_tools(&mut client, [pinned()]);
    assert_eq!(client.notification(LIST_CHANGED)["_meta"][SUBSCRIPTION_KEY], live);
    assert_eq!(client.list().loaded_tools(), ["notes__pin"]);
    client.assert_quiet();
}
