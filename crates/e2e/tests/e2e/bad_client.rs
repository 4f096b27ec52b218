//! Malformed and oversized messages get an error, and the gateway goes on.

use crate::harness::*;

#[track_caller]
fn refusal_of(client: &mut Client, line: impl AsRef<[u8]>) -> Message {
    client.send_line(line);
    let refusal = client.receive("a refusal", |_| true);
    assert_eq!(client.list().tool_names(), OWN_TOOLS, "the gateway goes on");
    refusal
}

fn call_line(arguments: &str) -> String {
    let params = call_params("notes__add", json!({"value": "VALUE"}));
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    request.to_string().replace(r#""VALUE""#, arguments)
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[test]
fn text_that_is_not_json_is_a_parse_error() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect();
    let lines: [&[u8]; 4] = [
        b"hello",
        br#"{"jsonrpc":"2.0","method":"#,
        b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}",
        br#"{"jsonrpc":"2.0","id":1,"method":"ping"} trailing"#,
    ];
    for line in lines {
        let refusal = refusal_of(&mut client, line);
        assert_eq!(refusal.error_code(), PARSE_ERROR, "{}", line.escape_ascii());
    }
}

#[test]
fn json_that_is_not_a_request_is_an_invalid_request() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect();
    for (line, id) in [
        ("42", Value::Null),
        ("[]", Value::Null),
        ("{}", Value::Null),
        (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, Value::Null),
        (r#"{"jsonrpc":"2.0","id":5,"method":7}"#, json!(5)),
        (r#"{"jsonrpc":"2.0","id":6}"#, json!(6)),
    ] {
        let refusal = refusal_of(&mut client, line);
        assert_eq!((refusal.error_code(), &refusal.json["id"]), (INVALID_REQUEST, &id), "{line}");
    }
}

#[test]
fn a_call_without_a_tool_name_has_invalid_params() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect();
    for params in [json!({}), json!({"name": 7})] {
        assert_eq!(client.request("tools/call", params).error_code(), INVALID_PARAMS);
    }
}

#[test]
fn blank_lines_carriage_returns_and_stray_responses_are_harmless() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect();
    client.send_line("\n\r\n{\"jsonrpc\":\"2.0\",\"id\":99,\"result\":{}}");
    client.send_line("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r");
    assert_eq!(client.response(1).result(), &json!({}));
    client.assert_quiet();
}

#[test]
fn an_oversized_message_is_refused_by_the_name_of_its_limit() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.setting("limits", json!({"messageBytes": 20_000}));
    let mut client = sandbox.connect();
    let refusal = refusal_of(&mut client, call_line(&json!("x".repeat(500_000)).to_string()));
    assert_mentions(&refusal.json["error"].to_string(), &["messageBytes"]);
    assert_eq!(refusal.json["id"], 1, "without its id the client would wait for ever");
    notes.assert_never_called();
    client.assert_quiet();
}

#[test]
fn deep_nesting_is_refused_by_the_name_of_its_limit() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    for depth in [130, 200_000] {
        let refusal = refusal_of(&mut client, call_line(&nested(depth)));
        assert_mentions(&refusal.json["error"].to_string(), &["nesting"]);
        assert_eq!(refusal.json["id"], 1);
    }
    for acceptable in [nested(100), json!(nested(500)).to_string()] {
        client.send_line(call_line(&acceptable));
        assert_verbatim(&client.response(1).echo().request, &acceptable);
    }

    sandbox.setting("limits", json!({"nesting": 16}));
    let refusal = refusal_of(&mut sandbox.connect(), call_line(&nested(20)));
    assert_mentions(&refusal.json["error"].to_string(), &["nesting"]);
}

#[test]
fn the_nesting_limit_holds_for_arguments_sent_as_a_string() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.setting("limits", json!({"nesting": 16}));
    let arguments = json!(format!(r#"{{"value":{}}}"#, nested(20)));
    assert_mentions(&sandbox.connect().call("notes__add", arguments).raw, &["limits.nesting"]);
    notes.assert_never_called();
}
