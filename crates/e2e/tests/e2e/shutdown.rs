//! No server outlives the gateway.

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;

/// A server that ignores end of input and SIGTERM, behind a launcher such as `npx`.
fn with_stubborn(script: Script) -> (Sandbox, Fixture) {
    let (mut sandbox, notes) = Sandbox::with_notes(Script { ignores_end_of_input: true, ..script });
    let launcher = r#"trap "" TERM INT HUP; "$0" "$1"; exit"#;
    sandbox.define("notes", "command", json!("/bin/sh"));
    sandbox.define("notes", "args", json!(["-c", launcher, FIXTURE, notes.folder.0]));
    (sandbox, notes)
}

fn assert_stopped_by(signal: Signal) {
    let (sandbox, notes) = with_stubborn(notebook());
    let mut client = sandbox.connect();
    client.echo("notes__add");
    assert!(notes.is_running());
    kill_process(Pid::from_child(&client.process.0), signal).unwrap();
    client.process.wait_for_exit();
    notes.wait_for_stop();
}

#[test]
fn end_of_input_stops_a_stubborn_server_mid_call() {
    let (sandbox, notes) = with_stubborn(notebook());
    let mut client = sandbox.connect();
    client.start_call("notes__add", steps([Step::AwaitGate]));
    notes.wait_to_receive("tools/call");
    assert!(client.close().success());
    notes.wait_for_stop();
}

#[test]
fn end_of_input_stops_a_server_that_is_still_starting() {
    let (sandbox, notes) = with_stubborn(gated(notebook()));
    let client = sandbox.connect();
    notes.wait_for_starts(1);
    assert!(client.close().success());
    notes.wait_for_stop();
}

#[test]
fn sigterm_stops_a_stubborn_server() {
    assert_stopped_by(Signal::TERM);
}

#[test]
fn sigint_stops_a_stubborn_server() {
    assert_stopped_by(Signal::INT);
}

#[test]
fn sigkill_leaves_no_stubborn_server_behind() {
    assert_stopped_by(Signal::KILL);
}

#[test]
fn a_command_leaves_no_server_behind() {
    let (sandbox, notes) = with_stubborn(notebook());
    sandbox.run(&["call", "notes__add"]).expect_code(0);
    notes.wait_for_stop();
}

#[cfg(target_os = "linux")]
#[test]
fn a_descendant_that_leaves_the_process_group_is_ended_too() {
    for signal in [Signal::TERM, Signal::KILL] {
        let (mut sandbox, notes) = Sandbox::with_notes(notebook());
        let stubborn = Script { ignores_end_of_input: true, ..notebook() };
        let daemon = Fixture::new(sandbox.path("daemon"), &stubborn);
        let launcher =
            r#"(trap "" TERM; setsid "$0" "$2" </dev/null >/dev/null 2>&1 &); exec "$0" "$1""#;
        sandbox.define("notes", "command", json!("/bin/sh"));
        sandbox.define(
            "notes",
            "args",
            json!(["-c", launcher, FIXTURE, notes.folder.0, daemon.folder.0]),
        );
        let mut client = sandbox.connect();
        client.echo("notes__add");
        daemon.wait_for_starts(1);
        assert!(daemon.is_running());
        kill_process(Pid::from_child(&client.process.0), signal).unwrap();
        daemon.wait_for_stop();
    }
}
