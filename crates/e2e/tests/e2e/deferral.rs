//! Which tools are listed up front: `toolSearch` and `alwaysLoad`.

use crate::harness::*;

const NOTEBOOK: [&str; 2] = ["notes__add", "notes__find"];

fn defers(sandbox: &Sandbox, flags: &[&str]) -> bool {
    let names = sandbox.serve(Era::Modern, flags).list().tool_names();
    names.iter().any(|name| name == "search_tools")
}

fn in_mode(mode: &str, script: Script) -> (Sandbox, Fixture) {
    let (mut sandbox, notes) = Sandbox::with_notes(script);
    sandbox.setting("toolSearch", json!(mode));
    (sandbox, notes)
}

#[test]
fn false_lists_every_tool_as_its_server_defined_it() {
    let original = tool("add", "Add a note")
        .with("inputSchema", json!({"type": "object", "properties": {"a": {"x-custom": 1}}}))
        .with("outputSchema", json!({"type": "object"}))
        .with("unknownField", json!([1]))
        .read_only();
    let (sandbox, _) = in_mode("false", serving([original.clone()]));
    let mut client = sandbox.connect();
    assert_eq!(
        client.list().result()["tools"],
        json!([original.with("name", json!("notes__add"))])
    );
    assert_eq!(client.call_listed("notes__add", json!({})).echo().tool, "add");
}

#[test]
fn false_adds_the_three_tools_when_a_server_is_late() {
    let (mut sandbox, _) = in_mode("false", notebook());
    sandbox.warm_cache();
    sandbox.add("weather", gated(forecaster()));
    sandbox.env("MCP_TIMEOUT", 300);
    let list = sandbox.connect().list();
    assert_eq!(list.loaded_tools(), NOTEBOOK);
    assert_eq!(list.tool_names().len(), NOTEBOOK.len() + OWN_TOOLS.len());
}

#[test]
fn the_flag_beats_the_variable_which_beats_the_config() {
    let (mut sandbox, _) = in_mode("true", notebook());
    sandbox.env("ENABLE_TOOL_SEARCH", "false");
    assert!(defers(&sandbox, &[]), "the client's own variable is not ours");
    sandbox.env("TOOLSCOUT_TOOL_SEARCH", "false");
    assert!(!defers(&sandbox, &[]));
    assert!(defers(&sandbox, &["--tool-search", "true"]));
}

#[test]
fn auto_compares_definitions_with_a_share_of_the_window() {
    // About 1,000 tokens, a factor of two or more from each threshold.
    let (mut sandbox, _) = Sandbox::with_notes(serving(reports(20)));
    for (mode, window, expected) in [
        ("auto", 200_000, false),
        ("auto", 4_000, true),
        ("auto:90", 4_000, false),
        ("auto:1", 40_000, true),
        ("auto:0", 200_000, true),
    ] {
        sandbox.setting("contextWindow", json!(window));
        assert_eq!(defers(&sandbox, &["--tool-search", mode]), expected, "{mode} of {window}");
    }
}

#[test]
fn auto_sums_over_servers_but_not_always_loaded_tools() {
    let (mut sandbox, _) = in_mode("auto", serving(reports(10)));
    sandbox.setting("contextWindow", json!(12_000));
    assert!(!defers(&sandbox, &[]));
    let others = ["a", "b", "c", "d", "e"];
    for server in others {
        sandbox.add(server, serving(reports(10)));
    }
    assert!(defers(&sandbox, &[]));
    for server in others {
        sandbox.define(server, "alwaysLoad", json!(true));
    }
    assert!(!defers(&sandbox, &[]));
}

#[test]
fn auto_defers_for_good_when_a_server_has_not_answered() {
    let (mut sandbox, notes) = in_mode("auto", gated(notebook()));
    sandbox.env("MCP_CONNECT_TIMEOUT_MS", 100);
    let mut client = sandbox.connect();
    assert_eq!(client.list().tool_names(), OWN_TOOLS);
    notes.open_gate();
    client.wait_for_hit("add", "notes__add");
    assert_eq!(client.list().tool_names(), OWN_TOOLS);
}

#[test]
fn always_load_follows_its_order_of_precedence() {
    let tools = [
        tool("plain", ""),
        tool("eager", "").always_load(true),
        tool("shy", "").always_load(false),
    ];
    let mut sandbox = Sandbox::new();
    for server in ["on", "off", "unset"] {
        sandbox.add(server, serving(tools.clone()));
    }
    sandbox.define("on", "alwaysLoad", json!(true));
    sandbox.define("off", "alwaysLoad", json!(false));
    sandbox.warm_cache();
    assert_eq!(sandbox.connect().list().loaded_tools(), ["on__eager", "on__plain", "unset__eager"]);

    let ours = json!({"off__shy": {"alwaysLoad": true}, "on__eager": {"alwaysLoad": false}});
    sandbox.setting("tools", ours);
    let mut client = sandbox.connect();
    assert_eq!(client.list().loaded_tools(), ["off__shy", "on__plain", "unset__eager"]);
    assert_eq!(client.call_listed("off__shy", json!({})).echo().tool, "shy");
}
