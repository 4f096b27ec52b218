//! Arguments, results and errors pass through untouched.

use crate::harness::*;

/// Each value changes when it is parsed into doubles, maps or strings and written again.
const FRAGILE: &str = r#"{"z":9007199254740993,"y":123456789012345678901234567890,"x":0.1234567890123456789,"w":[1.0,1e2,-0],"a":"\u00e9\/é"}"#;

fn for_each_era_pair(test: impl Fn(&mut Client)) {
    for era in [Era::Legacy, Era::Modern] {
        let (mut sandbox, _) = Sandbox::with_notes(Script { era, ..notebook() });
        sandbox.setting("tools", json!({"notes__find": {"alwaysLoad": true}}));
        for client_era in CLIENT_ERAS {
            test(&mut sandbox.connect_as(client_era));
        }
    }
}

#[test]
fn arguments_reach_the_server_byte_for_byte() {
    let placeholder = json!("ARGUMENTS");
    for_each_era_pair(|client| {
        let wrapped = call_params("notes__add", placeholder.clone());
        let direct = json!({"name": "notes__find", "arguments": placeholder});
        let as_string = json!(FRAGILE).to_string();
        for (params, arguments) in [(&wrapped, FRAGILE), (&direct, FRAGILE), (&wrapped, &as_string)]
        {
            let template = client.with_meta(params.clone()).to_string();
            let id = client
                .send_raw("tools/call", template.replace(&placeholder.to_string(), arguments));
            assert_verbatim(&client.response(id).echo().request, FRAGILE);
        }
    });
}

#[test]
fn results_reach_the_client_byte_for_byte() {
    let members = [
        r#""content":[{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo=","extra":1},{"type":"hologram"}]"#,
        &format!(r#""structuredContent":{FRAGILE}"#),
        r#""_meta":{"example.com/trace":"abc"}"#,
        r#""isError":true"#,
        r#""unknownField":[null]"#,
    ];
    let result = format!("{{{}}}", members.join(","));
    for_each_era_pair(|client| {
        let reply = client.call("notes__add", steps([Step::RawResult(result.clone())]));
        for member in members {
            assert_verbatim(&reply.raw, member);
        }
    });
}

#[test]
fn a_json_rpc_error_keeps_its_code_message_and_data() {
    let error = format!(r#"{{"code":-32042,"message":"over quota","data":{FRAGILE}}}"#);
    for_each_era_pair(|client| {
        let reply = client.call("notes__add", steps([Step::RawError(error.clone())]));
        assert_eq!(reply.error_code(), -32042);
        assert_eq!(reply.json["error"]["message"], "over quota");
        assert_verbatim(&reply.raw, &format!(r#""data":{FRAGILE}"#));
    });
}

#[test]
fn a_clients_own_meta_reaches_the_server() {
    for_each_era_pair(|client| {
        let params = call_params("notes__add", json!({})).with("_meta", json!({"a.b/trace": 7}));
        let request = parse(&client.request("tools/call", params).echo().request);
        assert_eq!(request["params"]["_meta"]["a.b/trace"], 7);
    });
}

#[test]
fn megabytes_pass_both_ways() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let arguments = json!({"text": "ноты ".repeat(250_000)});
    let echoed = sandbox.connect().call("notes__add", arguments.clone()).echoed_arguments();
    assert!(echoed == arguments, "the text changed on its way");
}
