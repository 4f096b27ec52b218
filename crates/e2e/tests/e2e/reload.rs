//! Editing the config of a running gateway.

use crate::harness::*;

#[test]
fn an_edit_takes_effect_and_leaves_other_servers_running() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let pid = client.echo("notes__add").pid;
    client.list();

    let weather = sandbox.add("weather", forecaster());
    client.notification(LIST_CHANGED);
    assert_mentions(&client.list().raw, &["weather"]);
    client.echo("weather__forecast");
    sandbox.define("weather", "env", json!({"UNIT": "K"}));
    assert_eq!(client.echo("weather__forecast").env["UNIT"], "K");
    sandbox.define("weather", "disabled", json!(true));
    assert_mentions(&client.call("weather__forecast", json!({})).failure(), &["unknown"]);
    weather.wait_for_stop();

    sandbox.setting("permissions", json!({"deny": ["notes__add"]}));
    assert_mentions(&client.call("notes__add", json!({})).failure(), &["denied"]);
    assert_eq!(client.echo("notes__find").pid, pid);
    assert_eq!(notes.starts(), 1);
}

#[test]
fn a_broken_empty_or_missing_file_keeps_the_old_config() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.setting("permissions", json!({"deny": ["notes__add"]}));
    let mut client = sandbox.connect();
    for text in
        [Some(r#"{"mcpServers": {"#), Some(""), Some(r#"{"toolscout": {"permisions": {}}}"#), None]
    {
        match text {
            Some(text) => drop(sandbox.write(CONFIG, text)),
            None => std::fs::remove_file(sandbox.path(CONFIG)).unwrap(),
        }
        assert_eq!(client.echo("notes__find").tool, "find");
        assert_mentions(&client.call("notes__add", json!({})).failure(), &["denied"]);
    }
    assert_mentions(&sandbox.log(), &["keeping the old config", "permissions"]);
    sandbox.setting("permissions", json!({}));
    assert_eq!(client.echo("notes__add").tool, "add");
}

#[test]
fn a_call_in_flight_outlasts_the_removal_of_its_server() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let call = client.start_call("notes__add", steps([Step::AwaitGate]));
    notes.wait_to_receive("tools/call");
    sandbox.define("notes", "disabled", json!(true));
    client.call("notes__add", json!({})).failure();
    settle();
    notes.open_gate();
    assert_eq!(client.response(call).echo().tool, "add");
    notes.wait_for_stop();
}

#[test]
fn a_changed_server_starts_once_its_old_instance_has_gone() {
    let (mut sandbox, notes) =
        Sandbox::with_notes(Script { ignores_end_of_input: true, ..notebook() });
    let mut client = sandbox.connect();
    let old = client.echo("notes__add").pid;
    sandbox.define("notes", "alwaysLoad", json!(true));
    assert_eq!(client.echo("notes__add").pid, old);
    assert_eq!(client.list().loaded_tools(), ["notes__add", "notes__find"]);
    sandbox.define("notes", "env", json!({"MODE": "new"}));
    assert_ne!(client.echo("notes__add").pid, old);
    assert!(!notes.folder.is_running(old));
}

#[test]
fn a_quiet_client_is_told_of_a_file_that_replaces_the_config() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    let mut client = sandbox.connect();
    assert_mentions(&client.list().raw, &["notes"]);
    // By now the gateway has looked once, and sleeps.
    std::thread::sleep(std::time::Duration::from_millis(2500));
    let next = sandbox.write("next.json", json!({"mcpServers": {}}));
    std::fs::rename(next, sandbox.path(CONFIG)).unwrap();
    client.notification(LIST_CHANGED);
    assert_omits(&client.list().raw, &["notes"]);
}
