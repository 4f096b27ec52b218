//! Requests that outlive their client or the gateway.

use super::*;

#[test]
fn hanging_up_cancels_a_modern_call_only() {
    let (_sandbox, notes, service) = serving_notes(notebook());
    for (calls, era) in (1..).zip(CLIENT_ERAS) {
        let _reply = service.client(era, TOKEN).call("notes__add", steps([Step::AwaitGate]));
        wait_until("the call", || notes.received("tools/call").len() == calls);
    }
    notes.wait_to_receive("notifications/cancelled");
    settle();
    let cancelled = notes.received("notifications/cancelled");
    assert_eq!(cancelled.len(), 1);
    assert_eq!(cancelled[0]["params"]["requestId"], notes.received("tools/call")[1]["id"]);
}

#[cfg(unix)]
#[test]
fn sigterm_lets_a_call_finish_and_ends_the_listeners() {
    for era in CLIENT_ERAS {
        let (_sandbox, notes, mut service) = serving_notes(notebook());
        let client = service.client(era, TOKEN);
        let mut listener = match era {
            Era::Legacy => client.fetch("GET /mcp", ""),
            _ => client.send("subscriptions/listen", json!({"notifications": {}})),
        };
        assert_eq!(listener.status(), 200);
        let mut reply = client.call("notes__add", steps([Step::AwaitGate]));
        notes.wait_to_receive("tools/call");
        service.terminate();
        settle();
        notes.open_gate();
        assert_eq!(reply.message().echo().tool, "add");
        assert!(service.process.wait_for_exit().success());
        notes.wait_for_stop();
    }
}
