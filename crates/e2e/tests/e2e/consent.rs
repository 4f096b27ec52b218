//! Tools that the user is asked about.

use crate::harness::*;

fn asking(script: Script) -> (Sandbox, Fixture) {
    let (mut sandbox, notes) = Sandbox::with_notes(script);
    sandbox.setting("permissions", json!({"default": "ask", "allow": ["notes__find"]}));
    (sandbox, notes)
}

fn able_client(sandbox: &Sandbox) -> Client {
    let mut client = sandbox.serve(Era::Legacy, &[]);
    let hello = json!({"protocolVersion": LEGACY_VERSION, "capabilities": {"elicitation": {}}});
    client.request("initialize", hello).result();
    client
}

/// Calls `notes__add`, gives `answer`, and returns the question and the call's reply.
fn call_and_answer(client: &mut Client, arguments: Value, answer: Value) -> (Value, Message) {
    let call = client.start_call("mcp__notes__add", arguments);
    let question = client.receive("a question", |it| it["method"] == "elicitation/create").json;
    client.send_line(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer}).to_string());
    (question["params"].clone(), client.response(call))
}

fn accept(always: bool) -> Value {
    json!({"action": "accept", "content": {"always": always}})
}

#[test]
fn the_question_shows_the_real_tool_and_every_argument() {
    let (sandbox, notes) = asking(notebook());
    let mut client = able_client(&sandbox);
    let arguments = json!({"a": "x".repeat(100_000), "text": "milk\u{202e}"});
    for action in ["decline", "cancel"] {
        let (question, reply) =
            call_and_answer(&mut client, arguments.clone(), json!({"action": action}));
        assert_mentions(
            question["message"].as_str().unwrap(),
            &["notes__add", r"milk\u202e", "not shown"],
        );
        assert_mentions(&reply.failure(), &["declined"]);
    }
    let long = json!({"a": 1, "b": 2, "c": 3, "command": "x".repeat(5000) + "; wipe"});
    let (question, _) = call_and_answer(&mut client, long, json!({"action": "decline"}));
    assert_mentions(question["message"].as_str().unwrap(), &["; wipe"]);
    notes.assert_never_called();
    let (_, reply) = call_and_answer(&mut client, arguments.clone(), accept(false));
    assert_eq!(reply.echoed_arguments(), arguments);
    assert_eq!(client.echo("notes__find").tool, "find");
}

#[test]
fn always_is_stored_for_that_tool_until_it_is_taken_back() {
    let (sandbox, _) = asking(serving([tool("add", "Add a note"), tool("wipe", "Wipe all")]));
    let mut client = able_client(&sandbox);
    call_and_answer(&mut client, json!({}), accept(false)).1.echo();
    call_and_answer(&mut client, json!({}), accept(true)).1.echo();

    let mut unable = sandbox.connect();
    assert_eq!(unable.echo("notes__add").tool, "add");
    assert_mentions(&unable.call("notes__wipe", json!({})).failure(), &["not run", "cannot ask"]);
    sandbox.run(&["approve", "--forget", "notes"]).expect_code(0);
    assert_mentions(&unable.call("notes__add", json!({})).failure(), &["cannot ask"]);
}

#[test]
fn a_tool_that_requires_interaction_is_asked_about_every_time() {
    let strict =
        tool("add", "Add").with("_meta", json!({"anthropic/requiresUserInteraction": true}));
    let (sandbox, _) = Sandbox::with_notes(serving([strict]));
    let mut client = able_client(&sandbox);
    for _ in 0..2 {
        let (question, reply) = call_and_answer(&mut client, json!({}), accept(true));
        assert_eq!(question["requestedSchema"]["properties"], json!({}));
        assert_eq!(reply.echo().tool, "add");
    }
    assert_mentions(&sandbox.connect().call("notes__add", json!({})).failure(), &["every call"]);
}

#[test]
fn a_modern_clients_answer_fits_one_call_once() {
    let (sandbox, notes) = asking(Script { era: Era::Modern, ..notebook() });
    let mut client = sandbox.connect_as(Era::Modern);
    let mut call = |text: &str, round: Option<&Value>| {
        let mut params = client.with_meta(call_params("notes__add", json!({"text": text})));
        params["_meta"][CAPABILITIES_KEY] = json!({"elicitation": {"form": {}}});
        if let Some(round) = round {
            let key = round["inputRequests"].as_object().unwrap().keys().next().unwrap();
            params["inputResponses"] = json!({key: accept(false)});
            params["requestState"] = round["requestState"].clone();
        }
        let id = client.send_raw("tools/call", params);
        client.response(id)
    };
    let round = call("milk", None).result().clone();
    assert_eq!(round["resultType"], "input_required");
    assert_eq!(call("poison", Some(&round)).error_code(), INVALID_PARAMS);
    notes.assert_never_called();
    assert_eq!(call("milk", Some(&round)).echoed_arguments(), json!({"text": "milk"}));
    assert_eq!(call("milk", Some(&round)).error_code(), INVALID_PARAMS);
    assert_eq!(notes.received("tools/call").len(), 1);
}

#[test]
fn a_shell_without_a_terminal_cannot_answer_for_the_user() {
    let (sandbox, notes) = asking(notebook());
    assert_mentions(
        &sandbox.run_with_input(&["call", "notes__add"], "y\n").expect_code(1).stderr,
        &["terminal"],
    );
    assert_mentions(
        &sandbox.run_with_input(&["approve", "notes"], "y\n").expect_code(1).stderr,
        &["terminal"],
    );
    notes.assert_never_called();
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_in_a_terminal_can() {
    let (sandbox, notes) = asking(notebook());
    let call = ["call", "notes__add", r#"{"text":"milk"}"#];
    let (has_run, shown) = sandbox.run_in_terminal(&call, "\n");
    assert!(!has_run);
    assert_mentions(&shown, &["notes__add", "milk", "declined"]);
    notes.assert_never_called();
    assert!(sandbox.run_in_terminal(&call, "a\n").0);
    sandbox.run(&call).expect_code(0);
}
