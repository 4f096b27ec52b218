//! Starting servers in the background, and who waits for them.

use std::time::{Duration, Instant};

use crate::harness::*;

type SetUp = fn(&mut Sandbox);

/// Sends a request, shows that it waits for the gated server, and returns the eventual reply.
#[track_caller]
fn reply_after_waiting(sandbox: &Sandbox, slow: &Fixture, method: &str, params: Value) -> Message {
    let mut client = sandbox.connect();
    let id = client.send(method, params);
    slow.wait_for_starts(1);
    client.assert_quiet();
    slow.open_gate();
    client.response(id)
}

/// Ways to make the first list wait for `notes`, each bounded by the variable it names.
fn waiting_setups() -> [(&'static str, SetUp); 5] {
    const CONNECT: &str = "MCP_CONNECT_TIMEOUT_MS";
    [
        (CONNECT, |sandbox| sandbox.define("notes", "alwaysLoad", json!(true))),
        (CONNECT, |sandbox| sandbox.setting("toolSearch", json!("auto"))),
        (CONNECT, |sandbox| sandbox.env("MCP_CONNECTION_NONBLOCKING", 0)),
        ("MCP_TIMEOUT", |sandbox| sandbox.setting("toolSearch", json!("false"))),
        ("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", |_| {}),
    ]
}

#[test]
fn the_first_list_does_not_wait_by_default() {
    let (sandbox, _) = Sandbox::with_notes(gated(notebook()));
    for era in CLIENT_ERAS {
        assert_eq!(sandbox.connect_as(era).list().tool_names(), OWN_TOOLS);
    }
}

#[test]
fn the_first_list_waits_when_asked_to_but_the_opening_does_not() {
    for (bound, set_up) in waiting_setups() {
        let script = serving([tool("pin", "Pin a note").always_load(true)]);
        let (mut sandbox, notes) = Sandbox::with_notes(gated(script));
        set_up(&mut sandbox);
        sandbox.env(bound, FOREVER_MS);
        let list = reply_after_waiting(&sandbox, &notes, "tools/list", json!({}));
        assert_eq!(list.loaded_tools(), ["notes__pin"]);
    }
}

#[test]
fn each_wait_of_the_first_list_has_its_bound() {
    for (bound, set_up) in waiting_setups() {
        let (mut sandbox, _) = Sandbox::with_notes(gated(notebook()));
        set_up(&mut sandbox);
        sandbox.env(bound, 100);
        assert_eq!(sandbox.connect_as(Era::Modern).list().tool_names(), OWN_TOOLS);
    }
}

#[test]
fn a_hanging_server_holds_up_no_other_and_is_named() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("asleep", gated(forecaster()));
    sandbox.define("notes", "alwaysLoad", json!(true));
    sandbox.setting("searchWaitMs", json!(100));
    let mut client = sandbox.connect();
    assert_eq!(client.list().loaded_tools(), ["notes__add", "notes__find"]);
    assert_eq!(client.echo("notes__add").tool, "add");
    assert_eq!(client.search("select:notes__add").hits(), ["notes__add"]);
    assert_mentions(&client.search("forecast").text, &["asleep", "starting"]);
}

#[test]
fn a_search_waits_for_a_starting_server() {
    let (sandbox, notes) = Sandbox::with_notes(gated(notebook()));
    let params = json!({"name": "search_tools", "arguments": {"query": "keyword"}});
    let text = reply_after_waiting(&sandbox, &notes, "tools/call", params).text();
    assert_eq!(Answer { text }.hits(), ["notes__find"]);
}

#[test]
fn select_and_calls_wait_longer_than_a_search() {
    for (params, expected) in [
        (json!({"name": "search_tools", "arguments": {"query": "select:notes__add"}}), "notebook"),
        (call_params("notes__add", json!({"text": "milk"})), "milk"),
    ] {
        let (mut sandbox, notes) = Sandbox::with_notes(gated(notebook()));
        sandbox.setting("searchWaitMs", json!(0));
        let reply = reply_after_waiting(&sandbox, &notes, "tools/call", params);
        assert_mentions(&reply.text(), &[expected]);
    }
}

#[test]
fn select_and_calls_give_up_after_mcp_timeout() {
    let mut sandbox = Sandbox::new();
    let asleep = sandbox.add("asleep", gated(forecaster()));
    sandbox.env("MCP_TIMEOUT", 300);
    let mut client = sandbox.connect();
    for text in [
        client.call("asleep__forecast", json!({})).failure(),
        client.search("select:asleep__forecast").text,
    ] {
        assert_mentions_any(&text, &["MCP_TIMEOUT", "starting"]);
    }
    asleep.wait_for_stop();
}

#[test]
fn ten_servers_start_side_by_side() {
    let mut sandbox = Sandbox::new();
    let servers: Vec<_> =
        (0..10).map(|n| sandbox.add(&format!("s{n}"), gated(notebook()))).collect();
    let mut client = sandbox.connect();
    wait_until("all to start before any answers", || servers.iter().all(Fixture::is_running));
    servers.iter().for_each(Fixture::open_gate);
    let answer = client.search("keyword");
    assert_eq!(answer.hits().len() + answer.runners_up().len(), 10, "{}", answer.text);
}

#[test]
fn starts_are_bounded_but_a_slow_server_gives_up_its_place() {
    let mut sandbox = Sandbox::new();
    let servers = ["a", "b", "c"].map(|name| sandbox.add(name, gated(notebook())));
    sandbox.env("MCP_SERVER_CONNECTION_BATCH_SIZE", 2);
    let launched = Instant::now();
    let _client = sandbox.connect();
    wait_until("the third start", || servers.iter().all(Fixture::is_running));
    assert!(launched.elapsed() >= Duration::from_secs(1), "all three started at once");
}
