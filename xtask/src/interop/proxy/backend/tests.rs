//! The cases prove something only if the backend is as strict as they take it to be.

use serde_json::{Value, json};

use super::Api::{self, Chat, Messages, Responses};

fn refusal(api: Api, request: &Value) -> String {
    api.read(request).err().map(|refusal| refusal.to_string()).unwrap_or_default()
}

fn turn(role: &str, content: Value) -> Value {
    json!({"role": role, "content": content})
}

#[test]
fn refuses_what_plain_backends_lack() {
    let deferred = json!({"name": "a", "input_schema": {}, "defer_loading": true});
    let reference = json!({"type": "tool_reference", "tool_name": "a"});
    let found = json!([{"type": "tool_result", "tool_use_id": "1", "content": [reference]}]);
    let hosted = json!([{"type": "server_tool_use"}]);
    let call = json!({"type": "function_call", "namespace": "n"});
    for (api, key, entry, named) in [
        (Messages, "tools", deferred, "defer_loading"),
        (Messages, "tools", json!({"type": "tool_search_tool_bm25"}), "tool_search_tool_bm25"),
        (Messages, "messages", turn("user", found), "tool_reference"),
        (Messages, "messages", turn("assistant", hosted), "server_tool_use"),
        (Messages, "messages", turn("system", json!("hi")), "role system"),
        (Responses, "tools", json!({"type": "namespace"}), "namespace"),
        (Responses, "tools", json!({"type": "custom"}), "custom"),
        (Responses, "input", call, "namespace"),
        (Responses, "input", json!({"type": "additional_tools"}), "additional_tools"),
        (Chat, "tools", json!({"type": "custom"}), "custom"),
    ] {
        let request = json!({key: [entry]});
        assert!(refusal(api, &request).contains(named), "{request}");
    }
}

#[test]
fn wants_exactly_one_result_for_each_call() {
    let call = json!({"type": "function_call", "call_id": "1", "name": "a", "arguments": "{}"});
    let result = json!({"type": "function_call_output", "call_id": "1", "output": "done"});
    let of = |input: &[&Value]| refusal(Responses, &json!({"input": input}));
    assert_eq!(of(&[&call, &result]), "");
    assert!(of(&[&call]).contains("no result"));
    assert!(of(&[&call, &turn("user", json!("hi")), &result]).contains("no result"));
    assert!(of(&[&call, &result, &result]).contains("no call"));
}

#[test]
fn binds_thinking_to_the_prefix_but_not_to_its_spelling() -> anyhow::Result<()> {
    let read = |question: Value, signature: &str| {
        let thinking = json!([{"type": "thinking", "thinking": "", "signature": signature}]);
        Messages.read(&json!({"messages": [turn("user", question), turn("assistant", thinking)]}))
    };
    let signature = read(json!("hi"), "")?.signature(3);
    let as_block = json!([{"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}]);
    assert!(read(as_block, &signature)?.check_signatures().is_ok());
    assert!(read(json!("hi!"), &signature)?.check_signatures().is_err());
    Ok(())
}
