//! OpenAI Responses, with plain functions only.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::prompt::{ASSISTANT, Part, Prompt, Tool, arguments, field, halves};
use crate::interop::model::{items, text};

pub fn read(request: &Value) -> Result<Prompt> {
    let mut prompt = Prompt::default();
    for tool in items(&request["tools"]) {
        ensure!(tool["type"] == "function", "unknown tool type {}", tool["type"]);
        prompt.tools.push(Tool::read(tool, "parameters")?);
    }
    prompt.add_texts(&request["instructions"])?;
    let mut speaker = "";
    for item in items(&request["input"]) {
        ensure!(item["namespace"].is_null(), "unknown field namespace");
        let kind = item["type"].as_str().unwrap_or("message");
        let role = match kind {
            "function_call_output" => "tool",
            _ => item["role"].as_str().unwrap_or(ASSISTANT),
        };
        // One reply is several items.
        if role != ASSISTANT || speaker != ASSISTANT {
            prompt.open(role);
        }
        speaker = role;
        match kind {
            "message" => prompt.add_texts(&item["content"])?,
            "function_call_output" => {
                prompt.add_result(field(item, "call_id")?, &item["output"])?
            }
            "function_call" => prompt.parts.push(Part::Call {
                id: field(item, "call_id")?,
                name: field(item, "name")?,
                arguments: arguments(item)?,
            }),
            "reasoning" => prompt.parts.push(Part::Thinking {
                text: text(&item["summary"]),
                signature: field(item, "encrypted_content")?,
            }),
            _ => bail!("unknown input item {kind}"),
        }
    }
    Ok(prompt)
}

pub fn reply(id: &str, parts: &[Part]) -> Value {
    let item = |part: &Part| match part {
        Part::Thinking { text, signature } => Some(json!({
            "type": "reasoning", "id": format!("rs_{id}"), "encrypted_content": signature,
            "summary": [{"type": "summary_text", "text": text}],
        })),
        Part::Text(text) => Some(json!({
            "type": "message", "id": format!("msg_{id}"), "role": ASSISTANT, "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        })),
        Part::Call { id: call_id, name, arguments } => Some(json!({
            "type": "function_call", "id": format!("fc_{call_id}"), "status": "completed",
            "call_id": call_id, "name": name, "arguments": arguments,
        })),
        Part::Turn(_) | Part::Result { .. } => None,
    };
    json!({
        "id": format!("resp_{id}"), "object": "response", "created_at": 1, "model": "scripted",
        "status": "completed", "output": parts.iter().filter_map(item).collect::<Value>(),
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "usage": {
            "input_tokens": 1, "output_tokens": 1, "total_tokens": 2,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    })
}

pub fn events(response: Value) -> Vec<Value> {
    let mut begun = response.clone();
    (begun["status"], begun["output"]) = (json!("in_progress"), json!([]));
    begun["usage"].take();
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in items(&response["output"]).enumerate() {
        let (start, mut filling) = pieces(item.clone());
        filling.iter_mut().for_each(|event| event["item_id"] = item["id"].clone());
        filling.insert(0, json!({"type": "response.output_item.added", "item": start}));
        filling.push(json!({"type": "response.output_item.done", "item": item}));
        filling.iter_mut().for_each(|event| event["output_index"] = json!(index));
        events.extend(filling);
    }
    events.push(json!({"type": "response.completed", "response": response}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = json!(number);
    }
    events
}

/// The item as it is added, and the events that fill it.
fn pieces(mut item: Value) -> (Value, Vec<Value>) {
    let mut filling = Vec::new();
    if item["type"] == "function_call" {
        let whole = text(&std::mem::replace(&mut item["arguments"], json!("")));
        let kind = |stage| format!("response.function_call_arguments.{stage}");
        filling.extend(halves(&whole).map(|half| json!({"type": kind("delta"), "delta": half})));
        filling.push(json!({"type": kind("done"), "name": item["name"], "arguments": whole}));
    } else if item["type"] == "message" {
        let whole = text(&std::mem::replace(&mut item["content"], json!([])));
        let part = |stage: &str, text: &str| {
            let part = json!({"type": "output_text", "text": text, "annotations": []});
            json!({"type": format!("response.content_part.{stage}"), "part": part})
        };
        let words = |stage: &str, key: &str, text: &str| json!({"type": format!("response.output_text.{stage}"), key: text, "logprobs": []});
        filling.push(part("added", ""));
        filling.extend(halves(&whole).map(|half| words("delta", "delta", half)));
        filling.extend([words("done", "text", &whole), part("done", &whole)]);
        filling.iter_mut().for_each(|event| event["content_index"] = json!(0));
    }
    (item, filling)
}
