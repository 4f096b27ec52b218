//! A server that writes without end harms no other.

use super::MEMORY_CAP;
use super::gateway::Gateway;
use crate::harness::*;

/// Floods once its gate opens, and leaves a mark when the gateway has taken the first megabyte.
const FLOODER: &str = r#"flood() { eval "$3"; }
(
  until [ -e "$1/gate" ]; do sleep 0.05; done
  flood "$@" | head -c 1000000; : > "$1/flooding"; flood "$@"
) >&"$2" &
exec "$0" "$1""#;

fn assert_harmless(descriptor: u8, flood: &str) {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let loud = sandbox.add("loud", forecaster());
    sandbox.define("loud", "command", json!("/bin/sh"));
    sandbox.define(
        "loud",
        "args",
        json!(["-c", FLOODER, FIXTURE, loud.folder.0, descriptor, flood]),
    );
    sandbox.setting("searchWaitMs", json!(100));
    let gateway = Gateway::start(&sandbox, MEMORY_CAP);
    let mut clients = CLIENT_ERAS.map(|era| gateway.connect(era));
    clients[0].call("loud__forecast", json!({})).echo();
    let pid = clients[0].call("notes__add", json!({})).echo().pid;

    loud.open_gate();
    wait_until("the flood", || loud.folder.0.join("flooding").exists());
    for client in &mut clients {
        for _ in 0..10 {
            assert_eq!(client.call("notes__add", json!({})).echo().pid, pid);
        }
        client
            .send("tools/call", json!({"name": "search_tools", "arguments": {"query": "keyword"}}));
        assert_eq!(Answer { text: client.answer().text() }.hits(), ["notes__find"]);
    }
    assert_eq!(notes.received("tools/call").len(), 21);
    assert!(sandbox.log().len() < 20_000, "the flood reached the log");
}

fn repeating(message: Value) -> String {
    format!("yes '{}'", message.with("jsonrpc", json!("2.0")))
}

#[test]
fn noise_on_stdout() {
    assert_harmless(1, "yes 'still working on it'");
}

#[test]
fn one_endless_line_on_stdout() {
    assert_harmless(1, "cat /dev/zero");
}

#[test]
fn lines_on_stderr() {
    assert_harmless(2, "yes 'still working on it'");
}

#[test]
fn log_notifications() {
    let params = json!({"level": "error", "data": "still working on it"});
    assert_harmless(1, &repeating(json!({"method": "notifications/message", "params": params})));
}

#[test]
fn list_changes() {
    assert_harmless(1, &repeating(json!({"method": LIST_CHANGED})));
}

#[test]
fn requests() {
    assert_harmless(1, &repeating(json!({"id": 1, "method": "ping"})));
}
