//! What the gateway checks before a call, and adds after a failed one.

use crate::harness::*;

const SIGNATURE: [&str; 2] = ["Words on the page", "How much it matters"];

fn strict_notebook() -> Script {
    let schema = json!({"type": "object", "required": ["body"], "properties": {
        "body": {"type": "string", "description": SIGNATURE[0]},
        "priority": {"type": "integer", "description": SIGNATURE[1]},
    }});
    serving([tool("add", "Add a note").with("inputSchema", schema)])
}

fn failing_with(priority: Value) -> Value {
    let result = json!({"content": [{"type": "text", "text": "refused"}], "isError": true});
    steps([Step::RawResult(result.to_string())]).with("body", json!("x")).with("priority", priority)
}

#[test]
fn a_missing_argument_is_answered_with_the_signature_and_starts_nothing() {
    let (sandbox, notes) = Sandbox::with_notes(strict_notebook());
    sandbox.warm_cache();
    let failure = sandbox.connect().call("notes__add", json!({"priority": 1})).failure();
    assert_mentions(&failure, &["body", "notes__add", SIGNATURE[0], SIGNATURE[1]]);
    assert_eq!(notes.starts(), 1);
}

#[test]
fn other_schema_breaches_are_left_to_the_server() {
    let (sandbox, _) = Sandbox::with_notes(strict_notebook());
    let arguments = json!({"body": 5, "priority": "2", "unknown": null});
    let reply = sandbox.connect().call("notes__add", arguments.clone());
    assert_eq!(reply.echoed_arguments(), arguments);
}

#[test]
fn a_failure_gains_the_signature_only_if_the_arguments_break_the_schema() {
    let (sandbox, _) = Sandbox::with_notes(strict_notebook());
    let mut client = sandbox.connect();
    assert_eq!(client.call("notes__add", failing_with(json!(1))).failure(), "refused");
    let failure = client.call("notes__add", failing_with(json!("urgent"))).failure();
    assert!(failure.starts_with("refused"), "{failure}");
    assert_mentions(&failure, &["priority", "integer", SIGNATURE[0], SIGNATURE[1]]);
}

#[test]
fn arguments_may_be_a_json_string() {
    let (sandbox, _) = Sandbox::with_notes(strict_notebook());
    let reply = sandbox.connect().call("notes__add", json!("{\n  \"body\": \"milk\"\n}"));
    assert_eq!(reply.echoed_arguments(), json!({"body": "milk"}));
}

#[test]
fn arguments_may_be_absent() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    for input in [json!({"name": "notes__add"}), json!({"name": "notes__add", "arguments": null})] {
        assert_eq!(client.call_listed("call_tool", input).echo().tool, "add");
    }
}

#[test]
fn unusable_input_to_the_three_tools_names_what_is_wrong() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    for (tool, input, culprit) in [
        ("search_tools", json!({}), "query"),
        ("call_tool", json!({"arguments": {}}), "name"),
        ("call_tool", json!({"name": "notes__add", "arguments": "{oops"}), "arguments"),
        ("call_read_tool", json!({"name": "notes__find", "arguments": [1]}), "arguments"),
    ] {
        assert_mentions(&client.call_listed(tool, input).failure(), &[culprit]);
    }
    notes.assert_never_called();
}

#[test]
fn an_argument_beside_the_others_is_never_dropped() {
    let (sandbox, notes) = Sandbox::with_notes(strict_notebook());
    sandbox.warm_cache();
    let mut client = sandbox.connect();
    let input = json!({"name": "notes__add", "arguments": {"body": "milk"}});
    let failure =
        client.call_listed("call_tool", input.clone().with("priority", json!(1))).failure();
    assert_mentions(&failure, &["inside", "not run"]);
    notes.assert_never_called();
    let with_a_remark = input.with("reason", json!("asked to"));
    assert_eq!(client.call_listed("call_tool", with_a_remark).echo().tool, "add");
}
