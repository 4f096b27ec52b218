//! OpenAI Chat Completions, which has no thinking to sign.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::prompt::{ASSISTANT, Part, Prompt, Tool, arguments, field, halves};
use crate::interop::model::{items, text};

const MOST_TOOLS: usize = 128;

pub fn read(request: &Value) -> Result<Prompt> {
    let mut prompt = Prompt::default();
    for tool in items(&request["tools"]) {
        ensure!(tool["type"] == "function", "unknown tool type {}", tool["type"]);
        prompt.tools.push(Tool::read(&tool["function"], "parameters")?);
    }
    ensure!(prompt.tools.len() <= MOST_TOOLS, "more than {MOST_TOOLS} tools");
    for message in items(&request["messages"]) {
        let role = field(message, "role")?;
        prompt.open(&role);
        match role.as_str() {
            "tool" => prompt.add_result(field(message, "tool_call_id")?, &message["content"])?,
            "system" | "developer" | "user" | ASSISTANT => prompt.add_texts(&message["content"])?,
            _ => bail!("unknown role {role}"),
        }
        for call in items(&message["tool_calls"]) {
            prompt.parts.push(Part::Call {
                id: field(call, "id")?,
                name: field(&call["function"], "name")?,
                arguments: arguments(&call["function"])?,
            });
        }
    }
    Ok(prompt)
}

pub fn reply(id: &str, parts: &[Part]) -> Value {
    let (mut message, mut calls) = (json!({"role": ASSISTANT, "content": null}), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => message["content"] = json!(text),
            Part::Call { id, name, arguments } => {
                let function = json!({"name": name, "arguments": arguments});
                calls.push(json!({"id": id, "type": "function", "function": function}));
                message["tool_calls"] = json!(calls);
            }
            _ => {}
        }
    }
    let reason = if calls.is_empty() { "stop" } else { "tool_calls" };
    json!({
        "id": format!("chatcmpl-{id}"), "object": "chat.completion", "created": 1,
        "model": "scripted", "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    })
}

pub fn events(mut completion: Value) -> Vec<Value> {
    let choice = completion["choices"][0].take();
    let message = &choice["message"];
    let mut deltas = vec![json!({"role": ASSISTANT})];
    let said = message["content"].as_str().into_iter().flat_map(halves);
    deltas.extend(said.map(|half| json!({"content": half})));
    for (index, call) in items(&message["tool_calls"]).enumerate() {
        let (mut start, arguments) = (call.clone(), text(&call["function"]["arguments"]));
        start["index"] = json!(index);
        start["function"]["arguments"] = json!("");
        let more = |half| json!({"index": index, "function": {"arguments": half}});
        let pieces = [start].into_iter().chain(halves(&arguments).map(more));
        deltas.extend(pieces.map(|piece| json!({"tool_calls": [piece]})));
    }
    completion["object"] = json!("chat.completion.chunk");
    let chunk = |delta: Value, reason: &Value| {
        let mut chunk = completion.clone();
        chunk["choices"] = json!([{"index": 0, "delta": delta, "finish_reason": reason}]);
        if reason.is_null() {
            chunk["usage"].take();
        }
        chunk
    };
    let end = [chunk(json!({}), &choice["finish_reason"]), json!("[DONE]")];
    deltas.into_iter().map(|delta| chunk(delta, &Value::Null)).chain(end).collect()
}
