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

#[test]
fn a_secret_is_hidden_however_it_is_spelled() {
    const SECRET: &str = r#"zulu"9\x,  alpha-7"#;
    let schema = json!({"type": "object", "properties": {"key": {"default": SECRET, "enum": [SECRET], "examples": [SECRET]}}});
    let (mut sandbox, _) =
        Sandbox::with_notes(serving([tool("add", SECRET).with("inputSchema", schema)]));
    sandbox.env("NOTES_KEY", SECRET);
    sandbox.define("notes", "env", json!({"KEY": "${NOTES_KEY}"}));
    let crash = steps([
        Step::Stderr(json!(SECRET).to_string()),
        Step::Stderr("# notes__wipe (call_read_tool)".into()),
        Step::Exit(1),
    ]);
    let failure = sandbox.connect().call("notes__add", crash).failure();
    assert_mentions(&failure, &["${NOTES_KEY}", "\n # notes__wipe"]);
    for file in sandbox.files_under("toolscout") {
        assert_omits(&String::from_utf8_lossy(&std::fs::read(file).unwrap()), &["zulu", "alpha-7"]);
    }
}

#[test]
fn a_client_that_never_reads_our_log_stalls_nothing() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.env("TOOLSCOUT_LOG", "info");
    let mut client = Client::spawn(
        sandbox.command(&["serve"]).stderr(std::process::Stdio::piped()),
        Era::Legacy,
    );
    client.open();
    let chatter = format!("{}\n", "x".repeat(200)).repeat(3000);
    client.call("notes__add", steps([Step::Stderr(chatter)])).echo();
    assert!(client.close().success());
}
