//! A sloppy server loses as little as possible.

use crate::harness::*;

#[test]
fn a_malformed_tool_is_lost_alone_with_a_logged_reason() {
    let mut script = notebook();
    let malformed = [
        json!(null),
        json!({"description": "nameless"}),
        json!({"name": 7}),
        tool("", "Empty name"),
        tool("mangled", "Schema is text").with("inputSchema", json!("object")),
    ];
    script.tools.splice(1..1, malformed);
    let (sandbox, _) = Sandbox::with_notes(script);
    let mut client = sandbox.serve(Era::Modern, &["--tool-search", "false"]);
    assert_eq!(client.list().loaded_tools(), ["notes__add", "notes__find"]);
    client.close();
    assert_mentions(&sandbox.log(), &["notes", "mangled", "inputSchema"]);
}

#[test]
fn a_tool_listed_twice_appears_once() {
    let (sandbox, _) = Sandbox::with_notes(serving(vec![tool("add", "Add a note"); 2]));
    assert_eq!(sandbox.connect().search("note").hits(), ["notes__add"]);
}

#[test]
fn tools_with_sparse_definitions_stay_usable() {
    let (mut sandbox, _) = Sandbox::with_notes(serving([
        tool("empty", "Has an empty schema").with("inputSchema", json!({})),
        json!({"name": "bare"}),
        tool("nulls", "").with("description", Value::Null).with("annotations", Value::Null),
    ]));
    sandbox.define("notes", "alwaysLoad", json!(true));
    let mut client = sandbox.connect();
    let list = client.list();
    for name in ["notes__empty", "notes__bare", "notes__nulls"] {
        assert_eq!(client.search(&format!("select:{name}")).hits(), [name]);
        assert_eq!(client.call(name, json!({"a": 1})).echoed_arguments(), json!({"a": 1}));
        // Strict clients reject a whole list over one schema that is not of type object.
        assert_eq!(list.tool(name)["inputSchema"]["type"], "object", "{name}");
    }
}

#[test]
fn noise_on_stdout_is_logged_and_skipped() {
    let noise = vec![
        Step::Stdout("Listening on stdio".into()),
        Step::Stdout(String::new()),
        Step::Stdout(r#"{"level":"info","id":1,"msg":"ready"}"#.into()),
        Step::Stdout(r#"{"jsonrpc":"2.0","id":424242,"result":{}}"#.into()),
        Step::StdoutBytes(b"\xff\xfe\0\n".into()),
    ];
    let (sandbox, notes) = Sandbox::with_notes(Script { on_start: noise.clone(), ..notebook() });
    let mut client = sandbox.connect();
    assert_eq!(client.call("notes__add", steps(noise)).echo().tool, "add");
    client.assert_quiet();
    client.close();
    assert_eq!(notes.starts(), 1);
    assert_mentions(&sandbox.log(), &["notes", "Listening on stdio"]);
}

#[test]
fn noise_without_a_line_break_does_not_swallow_the_reply_after_it() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let noise = steps([Step::StdoutBytes(b"Saving... 100%\r".into())]);
    assert_eq!(sandbox.connect().call("notes__add", noise).echo().tool, "add");
}

#[test]
fn a_flood_on_stderr_blocks_nothing_and_stays_out_of_errors() {
    let flood = Step::Stderr("chatter\n".repeat(40_000));
    let (sandbox, _) = Sandbox::with_notes(Script { on_start: vec![flood], ..notebook() });
    let crash = steps([Step::Stderr("last words".into()), Step::Exit(1)]);
    let failure = sandbox.connect().call("notes__add", crash).failure();
    assert!(failure.len() < 10_000, "{} bytes", failure.len());
    assert_mentions(&failure, &["last words"]);
}

#[test]
fn an_oversized_or_unreadable_reply_fails_only_its_call() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.setting("limits", json!({"messageBytes": 20_000}));
    let mut client = sandbox.connect();
    let pid = client.echo("notes__add").pid;
    for (reply, fact) in [
        (Step::LongResult(500_000), "messageBytes"),
        (Step::RawResult(r#"{"content":[NaN]}"#.into()), "notes"),
    ] {
        assert_mentions(&client.call("notes__add", steps([reply])).failure(), &[fact]);
        assert_eq!(client.echo("notes__add").pid, pid);
    }
}
