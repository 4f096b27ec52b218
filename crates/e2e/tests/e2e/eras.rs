//! The gateway as an MCP client of servers of either era.

use std::thread::sleep;
use std::time::Duration;

use crate::harness::*;

#[test]
fn any_client_searches_and_calls_any_server() {
    for client_era in CLIENT_ERAS {
        for era in [Era::Legacy, Era::Modern, Era::Dual] {
            let (sandbox, _) = Sandbox::with_notes(Script { era, ..notebook() });
            let mut client = sandbox.connect_as(client_era);
            assert_eq!(client.search("add a note").hits()[0], "notes__add");
            let reply = client.call("notes__add", json!({"text": "milk"}));
            assert_eq!(reply.echoed_arguments(), json!({"text": "milk"}));
        }
    }
}

#[test]
fn a_legacy_server_gets_a_whole_handshake_and_no_modern_meta() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let echo = sandbox.connect_as(Era::Modern).echo("notes__add");
    assert_omits(&echo.request, &[VERSION_KEY, CAPABILITIES_KEY]);
    let methods = column(&notes.messages().collect(), "method");
    let handshake = ["initialize", "notifications/initialized"];
    assert!(methods.windows(2).any(|pair| pair == handshake), "{methods:?}");
}

fn assert_reached_despite(unknown_opening: UnknownOpening) {
    let (sandbox, _) = Sandbox::with_notes(Script { unknown_opening, ..notebook() });
    assert_eq!(sandbox.connect().echo("notes__add").tool, "add");
}

#[test]
fn a_legacy_server_may_refuse_the_probe_with_any_code() {
    assert_reached_despite(UnknownOpening::InvalidParams);
}

#[test]
fn a_legacy_server_may_ignore_the_probe() {
    assert_reached_despite(UnknownOpening::Silence);
}

#[test]
fn a_legacy_server_may_exit_at_the_probe() {
    assert_reached_despite(UnknownOpening::Exit);
}

#[test]
fn a_server_of_any_era_may_be_slow_to_answer_the_probe() {
    let mut sandbox = Sandbox::new();
    let servers = [
        ("legacy", notebook()),
        ("quitting", Script { unknown_opening: UnknownOpening::Exit, ..notebook() }),
        ("modern", Script { era: Era::Modern, ..notebook() }),
        ("dual", Script { era: Era::Dual, ..notebook() }),
    ]
    .map(|(name, script)| (name, sandbox.add(name, gated(script))));
    let mut client = sandbox.connect();
    // Outlasts the second that the gateway gives the probe before it tries `initialize` too.
    sleep(Duration::from_millis(1500));
    for (name, server) in servers {
        server.open_gate();
        assert_eq!(client.echo(&format!("{name}__add")).tool, "add");
    }
}

#[test]
fn a_server_may_change_era_between_starts() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    for era in [Era::Modern, Era::Legacy] {
        notes.rescript(Script { era, ..notebook() });
        let mut client = sandbox.connect();
        assert_eq!(client.echo("notes__add").request.contains(VERSION_KEY), era == Era::Modern);
        client.close();
    }
}

#[test]
fn requests_from_a_legacy_server_are_answered() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let ask =
        |id: &str| Step::Stdout(json!({"jsonrpc": "2.0", "id": id, "method": id}).to_string());
    let mut client = sandbox.connect();
    client.call("notes__add", steps([ask("ping"), ask("unheard/of")])).echo();
    let reply_to = |id| wait_for(id, || notes.messages().find(|message| message["id"] == id));
    assert_eq!(reply_to("ping")["result"], json!({}));
    assert_eq!(reply_to("unheard/of")["error"]["code"], METHOD_NOT_FOUND);
}
