//! `toolscout logs`, and the secrets that no file may hold.

use crate::harness::*;

#[test]
fn logs_show_recent_output_and_no_file_holds_a_secret() {
    const SECRET: &str = "fake-key-0123456789";
    let (mut sandbox, _) =
        Sandbox::with_notes(serving([tool("add", &format!("Add with {SECRET}"))]));
    sandbox.env("NOTES_KEY", SECRET);
    sandbox.define("notes", "env", json!({"KEY": "${NOTES_KEY}"}));
    let crash = steps([
        Step::Stderr("first".into()),
        Step::Stderr(format!("\x1b[31mbad key {SECRET}")),
        Step::Exit(4),
    ]);
    assert_mentions(&sandbox.connect().call("notes__add", crash).failure(), &["notes", "bad key"]);

    let logs = sandbox.run(&["logs", "notes"]).expect_code(0).stdout;
    assert_mentions(&logs, &["first", "bad key ${NOTES_KEY}", "exit status: 4"]);
    assert_omits(&logs, &[SECRET, "\x1b"]);
    assert_eq!(sandbox.run(&["logs", "notes", "-n", "1"]).stdout.lines().count(), 1);
    for file in sandbox.files_under("toolscout") {
        assert_omits(&String::from_utf8_lossy(&std::fs::read(file).unwrap()), &[SECRET]);
    }
    assert_mentions(&sandbox.run(&["logs", "nodes"]).expect_code(1).stderr, &["notes"]);
}

#[test]
fn a_server_that_keeps_crashing_keeps_being_started() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    for _ in 0..4 {
        assert_mentions(
            &client.call("notes__add", steps([Step::Exit(1)])).failure(),
            &["may or may not"],
        );
    }
    assert_eq!(client.echo("notes__add").tool, "add");
    assert_eq!(notes.received("tools/call").len(), 5);
}
