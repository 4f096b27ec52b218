//! Anthropic Messages, without tool search or system roles.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::prompt::{ASSISTANT, Part, Prompt, Tool, field, halves};
use crate::interop::model::{items, text};

pub fn read(request: &Value) -> Result<Prompt> {
    let mut prompt = Prompt::default();
    for tool in items(&request["tools"]) {
        let is_plain = tool["type"].is_null() || tool["type"] == "custom";
        ensure!(is_plain, "unknown tool type {}", tool["type"]);
        prompt.tools.push(Tool::read(tool, "input_schema")?);
    }
    prompt.add_texts(&request["system"])?;
    for message in items(&request["messages"]) {
        let role = field(message, "role")?;
        ensure!(role == "user" || role == ASSISTANT, "unknown role {role}");
        prompt.open(&role);
        let before = prompt.parts.len();
        match message["content"].as_array() {
            Some(blocks) => blocks.iter().try_for_each(|block| read_block(&mut prompt, block))?,
            None => prompt.add_texts(&message["content"])?,
        }
        ensure!(prompt.parts.len() > before, "an empty {role} message");
    }
    Ok(prompt)
}

fn read_block(prompt: &mut Prompt, block: &Value) -> Result<()> {
    let part = match block["type"].as_str() {
        Some("thinking") => Part::Thinking {
            text: field(block, "thinking")?,
            signature: field(block, "signature")?,
        },
        Some("tool_use") => Part::Call {
            id: field(block, "id")?,
            name: field(block, "name")?,
            arguments: block["input"].to_string(),
        },
        Some("tool_result") => {
            return prompt.add_result(field(block, "tool_use_id")?, &block["content"]);
        }
        _ => return prompt.add_texts(&json!([block])),
    };
    prompt.parts.push(part);
    Ok(())
}

pub fn reply(id: &str, parts: &[Part]) -> Value {
    let block = |part: &Part| match part {
        Part::Thinking { text, signature } => {
            Some(json!({"type": "thinking", "thinking": text, "signature": signature}))
        }
        Part::Text(text) => Some(json!({"type": "text", "text": text})),
        Part::Call { id, name, arguments } => {
            let input: Value = arguments.parse().ok()?;
            Some(json!({"type": "tool_use", "id": id, "name": name, "input": input}))
        }
        Part::Turn(_) | Part::Result { .. } => None,
    };
    let calls = matches!(parts.last(), Some(Part::Call { .. }));
    json!({
        "id": format!("msg_{id}"), "type": "message", "role": ASSISTANT, "model": "scripted",
        "content": parts.iter().filter_map(block).collect::<Value>(),
        "stop_reason": if calls { "tool_use" } else { "end_turn" }, "stop_sequence": null,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    })
}

pub fn events(mut message: Value) -> Vec<Value> {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let end = json!({"stop_reason": message["stop_reason"].take(), "stop_sequence": null});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in items(&content).enumerate() {
        let (start, deltas) = pieces(block.clone());
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        let event = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.into_iter().map(event));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": end, "usage": {"output_tokens": 1}}));
    events.push(json!({"type": "message_stop"}));
    events
}

/// The block as it starts, and the deltas that fill it.
fn pieces(mut block: Value) -> (Value, Vec<Value>) {
    let kind = text(&block["type"]);
    let mut take = |key: &str, empty| std::mem::replace(&mut block[key], empty);
    let deltas = |kind: &str, key: &str, whole: &str| {
        halves(whole).map(|half| json!({"type": format!("{kind}_delta"), key: half})).to_vec()
    };
    let mut filling = match kind.as_str() {
        "tool_use" => deltas("input_json", "partial_json", &take("input", json!({})).to_string()),
        kind => deltas(kind, kind, &text(&take(kind, json!("")))),
    };
    if kind == "thinking" {
        filling.push(json!({"type": "signature_delta", "signature": take("signature", json!(""))}));
    }
    (block, filling)
}
