//! Parallel calls, progress, cancellation and timeouts.

use crate::harness::*;

const PROGRESS: &str = "notifications/progress";
const CANCELLED: &str = "notifications/cancelled";

#[test]
fn eight_calls_run_at_once_in_one_server() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    let mut client = sandbox.connect();
    let arguments = |number| steps([Step::Meet(8)]).with("number", json!(number));
    let ids: Vec<_> = (0..8).map(|n| client.start_call("notes__add", arguments(n))).collect();
    for (number, id) in ids.into_iter().enumerate() {
        assert_eq!(client.response(id).echoed_arguments(), arguments(number));
    }
    assert_eq!(notes.starts(), 2, "one start to list, one for all the calls");
}

#[test]
fn a_slow_call_holds_up_nothing_else() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let slow = client.start_call("notes__add", steps([Step::AwaitGate]));
    notes.wait_to_receive("tools/call");
    assert_eq!(client.echo("notes__find").tool, "find");
    assert_eq!(client.search("keyword").hits(), ["notes__find"]);
    notes.open_gate();
    assert_eq!(client.response(slow).echo().tool, "add");
}

#[test]
fn progress_arrives_live_in_order_and_under_the_callers_token() {
    for (client_era, era) in [(Era::Legacy, Era::Modern), (Era::Modern, Era::Legacy)] {
        let (sandbox, notes) = Sandbox::with_notes(Script { era, ..notebook() });
        let mut client = sandbox.connect_as(client_era);
        let calls = [(json!(1), 10), (json!("1"), 20)].map(|(token, first)| {
            let script = [Step::Progress(first), Step::AwaitGate, Step::Progress(first + 1)];
            let params = call_params("notes__add", steps(script));
            let id =
                client.send("tools/call", params.with("_meta", json!({"progressToken": token})));
            let expected = json!({"progressToken": token, "progress": first, "message": "working"});
            assert_eq!(client.notification(PROGRESS), expected);
            (id, token, first + 1)
        });
        notes.open_gate();
        for (id, token, last) in calls {
            let next = client.receive("progress", |message| {
                message["id"] == id || message["params"]["progressToken"] == token
            });
            assert_eq!(next.json["params"]["progress"], last, "{}", next.raw);
            client.response(id).echo();
        }
    }
}

#[test]
fn cancellation_reaches_the_server_which_stays_usable() {
    for era in CLIENT_ERAS {
        let (sandbox, notes) = Sandbox::with_notes(Script { era, ..notebook() });
        let mut client = sandbox.connect_as(era);
        let pid = client.echo("notes__add").pid;
        let id = client.start_call("notes__add", steps([Step::AwaitGate]));
        let upstream = wait_for("the call", || notes.received("tools/call").get(1).cloned());
        client.cancel(id);
        assert_eq!(notes.wait_to_receive(CANCELLED)["params"]["requestId"], upstream["id"]);

        // The fixture answers regardless, and that answer must go nowhere.
        notes.open_gate();
        assert_eq!(client.echo("notes__add").pid, pid);
        client.assert_quiet();
    }
}

#[test]
fn a_call_cancelled_while_its_server_starts_never_runs() {
    let (sandbox, notes) = Sandbox::with_notes(gated(notebook()));
    let mut client = sandbox.connect();
    let id = client.start_call("notes__add", json!({}));
    client.cancel(id);
    client.request("ping", json!({}));
    notes.open_gate();
    client.wait_for_hit("add", "notes__add");
    client.assert_quiet();
    notes.assert_never_called();
}

#[test]
fn cancelling_a_finished_call_does_nothing() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let id = client.start_call("notes__add", json!({}));
    client.response(id);
    client.cancel(id);
    client.echo("notes__add");
    assert!(notes.received(CANCELLED).is_empty());
}

#[test]
fn a_call_past_the_servers_timeout_fails_and_is_cancelled() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.define("notes", "timeout", json!(1000));
    let mut client = sandbox.connect();
    let failure = client.call("notes__add", steps([Step::AwaitGate])).failure();
    assert_mentions(&failure, &["notes", "time"]);
    notes.wait_to_receive(CANCELLED);
}

#[test]
fn a_timeout_under_a_second_is_ignored() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.define("notes", "timeout", json!(30));
    let mut client = sandbox.connect();
    let id = client.start_call("notes__add", steps([Step::AwaitGate]));
    notes.wait_to_receive("tools/call");
    client.assert_quiet();
    notes.open_gate();
    client.response(id).echo();
}
