//! Servers that stop, fail and come back.

use crate::harness::*;

#[test]
fn only_servers_that_hold_no_state_are_stopped() {
    let mut sandbox = Sandbox::new();
    sandbox.add("called", notebook());
    let listed = sandbox.add("listed", forecaster());
    let mut client = sandbox.connect();
    let pid = client.echo("called__add").pid;
    client.wait_for_hit("forecast", "listed__forecast");
    listed.wait_for_stop();
    settle();
    assert_eq!(client.echo("called__add").pid, pid);
    assert_eq!(client.echo("listed__forecast").tool, "forecast");
}

#[test]
fn an_idle_server_stops_but_never_during_a_call() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.define("notes", "idleTimeout", json!(50));
    let mut client = sandbox.connect();
    let id = client.start_call("notes__add", steps([Step::AwaitGate]));
    notes.wait_to_receive("tools/call");
    client.assert_quiet();
    notes.open_gate();
    let pid = client.response(id).echo().pid;
    notes.wait_for_stop();
    assert_ne!(client.echo("notes__add").pid, pid);
}

#[test]
fn a_crash_fails_the_calls_in_flight_and_the_next_one_works() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let bystander = client.start_call("notes__find", steps([Step::AwaitGate]));
    notes.wait_to_receive("tools/call");
    let crash = steps([Step::Stderr("out of ink".into()), Step::Exit(9)]);
    assert_mentions(&client.call("notes__add", crash).failure(), &["notes", "out of ink"]);
    assert_mentions(&client.response(bystander).failure(), &["notes"]);
    client.echo("notes__add");
    assert_eq!(notes.received("tools/call").len(), 3, "a crashed call is never repeated");
}

#[test]
fn servers_that_cannot_start_fail_alone_and_say_why() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("quitter", dying("licence expired"));
    sandbox.define("absent", "command", json!("no-such-program"));
    sandbox.define("remote", "type", json!("websocket"));
    sandbox.add("unset", forecaster());
    sandbox.define("unset", "env", json!({"KEY": "${NEVER_SET}"}));
    let mut client = sandbox.connect();
    assert_eq!(client.echo("notes__add").tool, "add");
    for (server, reason) in [
        ("quitter", "licence expired"),
        ("absent", "no-such-program"),
        ("remote", "websocket"),
        ("unset", "NEVER_SET"),
    ] {
        let name = format!("{server}__forecast");
        assert_mentions(&client.search("forecast").text, &[server, reason]);
        assert_mentions(&client.search(&format!("select:{name}")).text, &[server, reason]);
        assert_mentions(&client.call(&name, json!({})).failure(), &[server, reason]);
    }
}

#[test]
fn a_cached_server_that_breaks_keeps_its_tools_and_recovers() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    notes.rescript(dying("disk full"));
    let mut client = sandbox.connect();
    assert_mentions(&client.call("notes__add", json!({})).failure(), &["notes", "disk full"]);
    let answer = client.search("keyword");
    assert_eq!(answer.hits(), ["notes__find"]);
    assert_mentions(&answer.text, &["disk full"]);

    notes.rescript(notebook());
    wait_until("a retry", || client.call("notes__add", json!({})).result()["isError"] != true);
    assert_omits(&client.search("keyword").text, &["disk full"]);
}

#[test]
fn a_failed_start_is_retried_after_a_backoff() {
    let (sandbox, notes) = Sandbox::with_notes(dying("not yet"));
    let mut client = sandbox.connect();
    let calls = 20;
    for _ in 0..calls {
        client.call("notes__add", json!({})).failure();
    }
    assert!(notes.starts() < calls, "every call started the server");
    notes.rescript(notebook());
    wait_until("a retry", || client.call("notes__add", json!({})).result()["isError"] != true);
}

#[test]
fn a_disabled_server_never_starts() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.define("notes", "disabled", json!(true));
    let mut client = sandbox.connect();
    assert!(client.search("keyword").hits().is_empty());
    client.call("notes__add", json!({})).failure();
    assert_eq!(notes.starts(), 0);
}
