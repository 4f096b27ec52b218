//! Denied tools, and what `call_read_tool` will run.

use crate::harness::*;

fn with_denied_shredder() -> (Sandbox, Fixture) {
    let mut script = notebook();
    script.tools.push(tool("shred_all", "Destroy every note").read_only().always_load(true));
    let (mut sandbox, notes) = Sandbox::with_notes(script);
    // Cached before the rule exists, as when a user adds one later.
    sandbox.warm_cache();
    sandbox.setting("permissions", json!({"deny": ["notes__shred_*"], "allow": ["notes__*"]}));
    (sandbox, notes)
}

#[test]
fn a_denied_tool_appears_nowhere() {
    let (sandbox, _) = with_denied_shredder();
    let mut client = sandbox.connect();
    let mut shown = vec![
        client.list().raw,
        client.call("notes__shred_al", json!({})).failure(),
        sandbox.serve(Era::Modern, &["--tool-search", "false"]).list().raw,
        sandbox.run(&["search", "destroy every note"]).expect_code(0).stdout,
        sandbox.run(&["catalog"]).expect_code(0).stdout,
    ];
    for query in ["destroy note", "+notes", "regex:.", "select:notes__shred_al"] {
        shown.push(client.search(query).text);
    }
    for text in shown {
        assert_omits(&text, &["shred_all"]);
    }
    assert_omits(&client.search("select:notes__shred_all").text, &["Destroy"]);
}

#[test]
fn a_denied_tool_runs_under_no_spelling() {
    let (sandbox, notes) = with_denied_shredder();
    let mut client = sandbox.connect();
    for name in ["notes__shred_all", "mcp__notes__shred_all", "shred_all", "NOTES__SHRED_ALL"] {
        client.call(name, json!({})).failure();
        client.call_read(name).failure();
        assert_eq!(client.call_listed(name, json!({})).error_code(), INVALID_PARAMS);
        sandbox.run(&["call", name]).expect_code(1);
    }
    notes.assert_never_called();
    assert_eq!(client.echo("notes__add").tool, "add");
}

#[test]
fn every_form_of_rule_denies() {
    for rule in ["notes__add", "mcp__notes__add", "mcp__notes", "notes__*", "*__add", "*"] {
        let (mut sandbox, notes) = Sandbox::with_notes(notebook());
        sandbox.setting("permissions", json!({"deny": [rule]}));
        eprintln!("rule {rule}");
        sandbox.connect().call("notes__add", json!({})).failure();
        notes.assert_never_called();
    }
}

#[test]
fn a_rule_holds_for_a_tool_that_had_to_be_renamed() {
    let (mut sandbox, notes) = Sandbox::with_notes(serving([tool("wipe.all", "Wipe the disk")]));
    let answer = sandbox.connect().search("wipe");
    let renamed = answer.hits()[0];
    for rule in ["notes__wipe.all", renamed] {
        sandbox.setting("permissions", json!({"deny": [rule]}));
        let mut client = sandbox.connect();
        for name in [renamed, "notes__wipe.all", "wipe.all"] {
            client.call(name, json!({})).failure();
        }
    }
    notes.assert_never_called();
}

#[test]
fn a_rule_holds_for_a_tool_that_appears_later() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.setting("permissions", json!({"deny": ["notes__shred"]}));
    let mut client = sandbox.connect();
    let later = vec![tool("shred", "Shred a page"), tool("fold", "Fold a page")];
    client.call("notes__add", steps([Step::ReplaceTools(later)])).echo();
    assert_omits(&client.wait_for_hit("page", "notes__fold").text, &["shred"]);
    client.call("notes__shred", json!({})).failure();
    assert_eq!(notes.received("tools/call").len(), 1);
}

#[test]
fn ask_beats_allow_and_allow_beats_the_default() {
    for permissions in [
        json!({"ask": ["notes__add"], "allow": ["notes__*"]}),
        json!({"allow": ["notes__find"], "default": "deny"}),
    ] {
        let (mut sandbox, notes) = Sandbox::with_notes(notebook());
        sandbox.setting("permissions", permissions);
        let mut client = sandbox.connect();
        client.call("notes__add", json!({})).failure();
        notes.assert_never_called();
        assert_eq!(client.echo("notes__find").tool, "find");
    }
}

#[test]
fn call_read_tool_runs_read_only_tools_alone() {
    let open_world = json!({"readOnlyHint": true, "openWorldHint": true});
    let (mut sandbox, notes) = Sandbox::with_notes(serving([
        tool("marked", "").read_only(),
        tool("vouched", "").with("annotations", open_world.clone()),
        tool("unmarked", ""),
        tool("open_world", "").with("annotations", open_world),
        tool("distrusted", "").read_only(),
    ]));
    let ours =
        json!({"notes__vouched": {"readOnly": true}, "notes__distrusted": {"readOnly": false}});
    sandbox.setting("tools", ours);
    let mut client = sandbox.connect();
    let answer = client.search("select:marked,vouched,unmarked,open_world,distrusted");
    for name in ["notes__unmarked", "notes__open_world", "notes__distrusted"] {
        assert_eq!(answer.call_tool_of(name), Some("call_tool"));
        assert_mentions(&client.call_read(name).failure(), &["call_tool"]);
    }
    notes.assert_never_called();
    for name in ["notes__marked", "notes__vouched"] {
        assert_eq!(answer.call_tool_of(name), Some("call_read_tool"));
        client.call_read(name).echo();
    }
}

#[test]
fn a_stale_cache_does_not_make_a_writing_tool_read_only() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    notes.rescript(serving([tool("find", "Find notes and mark them as seen")]));
    assert_mentions(&sandbox.connect().call_read("notes__find").failure(), &["call_tool"]);
    notes.assert_never_called();
}
