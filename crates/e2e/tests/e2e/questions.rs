//! What a server tells and asks the client during a call, between either era on either side.

use crate::harness::*;

const LOGGED: &str = "notifications/message";

fn connect(sandbox: &Sandbox, era: Era, capabilities: Value) -> Client {
    let mut client = sandbox.serve(era, &[]);
    client.capabilities = capabilities;
    client.open();
    client
}

fn asking(method: &str, params: &Value) -> Value {
    call_params("notes__add", steps([Step::Ask(method.into(), params.clone())]))
}

/// The params that go on with `call` after `interim`, and the one question in that.
fn retry(call: Value, interim: &Message, answer: &Value) -> (Value, Value) {
    let interim = interim.result();
    assert_eq!(interim["resultType"], "input_required");
    let (key, question) = interim["inputRequests"].as_object().unwrap().iter().next().unwrap();
    let call = call.with("requestState", interim["requestState"].clone());
    (call.with("inputResponses", json!({key: answer})), question.clone())
}

#[test]
fn elicitation_roots_and_sampling_cross_eras() {
    for (client_era, era) in ERA_PAIRS {
        let (sandbox, notes) = Sandbox::with_notes(Script { era, ..notebook() });
        let capabilities = json!({"elicitation": {}, "roots": {}, "sampling": {}});
        let mut client = connect(&sandbox, client_era, capabilities);
        for (method, params, answer) in [
            ("elicitation/create", json!({"message": "Sure?"}), json!({"action": "accept"})),
            ("roots/list", json!({}), json!({"roots": [{"uri": "file:///project"}]})),
            ("sampling/createMessage", json!({"maxTokens": 5}), json!({"model": "fake"})),
        ] {
            let mut id = client.send("tools/call", asking(method, &params));
            let question = if client_era == Era::Legacy {
                let question = client.receive(method, |message| message["method"] == method).json;
                let response = json!({"jsonrpc": "2.0", "id": question["id"], "result": answer});
                client.send_line(response.to_string());
                question
            } else {
                let (call, question) =
                    retry(asking(method, &params), &client.response(id), &answer);
                id = client.send("tools/call", call);
                question
            };
            assert_eq!((&question["method"], &question["params"]), (&json!(method), &params));
            assert_eq!(parse(&client.response(id).text())["result"], answer);
        }
        assert_eq!(notes.received("tools/call").len(), if era == Era::Legacy { 3 } else { 6 });
    }
}

#[test]
fn a_client_is_asked_only_what_it_has_declared() {
    for era in CLIENT_ERAS {
        let (sandbox, _) = Sandbox::with_notes(notebook());
        let mut client = connect(&sandbox, era, json!({"elicitation": {}}));
        for (method, params) in
            [("roots/list", json!({})), ("elicitation/create", json!({"mode": "url"}))]
        {
            let seen = client.request("tools/call", asking(method, &params));
            assert_eq!(parse(&seen.text())["error"]["code"], METHOD_NOT_FOUND);
        }
    }
}

#[test]
fn a_held_call_goes_on_once_and_only_as_itself() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let mut client = connect(&sandbox, Era::Modern, json!({"roots": {}}));
    let call = asking("roots/list", &json!({}));
    let (call, _) = retry(call.clone(), &client.request("tools/call", call), &json!({"roots": []}));
    let other = call.clone().with("name", json!("notes__find"));
    assert_eq!(client.request("tools/call", other).error_code(), INVALID_PARAMS);
    client.request("tools/call", call.clone()).text();
    assert_eq!(client.request("tools/call", call).error_code(), INVALID_PARAMS);
    assert_eq!(notes.received("tools/call").len(), 1);
}

#[test]
fn log_messages_cross_eras_at_the_level_asked_for() {
    for (client_era, era) in ERA_PAIRS {
        let capabilities = [("logging".into(), json!({}))].into();
        let (sandbox, notes) = Sandbox::with_notes(Script { era, capabilities, ..notebook() });
        let mut client = sandbox.connect_as(client_era);
        let logs = ["info", "error"].map(|level| Step::Log(level.into()));
        let mut call = call_params("notes__add", steps(logs));
        if client_era == Era::Legacy {
            client.request("logging/setLevel", json!({"level": "warning"})).result();
        } else {
            client.request("tools/call", call.clone()).echo();
            assert!(!client.has_unread(LOGGED), "a modern client must opt in");
            call["_meta"][LOG_LEVEL_KEY] = json!("warning");
        }
        client.request("tools/call", call).echo();
        assert_eq!(client.notification(LOGGED), json!({"level": "error", "data": "logged"}));
        if era == Era::Legacy {
            assert_eq!(notes.wait_to_receive("logging/setLevel")["params"]["level"], "warning");
        }
    }
}
