//! The Anthropic Messages API, as Claude Code uses it.

use serde_json::{Value, json};

use super::{CLOSING_WORDS, Call, Dialect, MCP_SERVER, Seen, items, of_type, text};

pub struct Anthropic;

fn prefix() -> String {
    format!("mcp__{MCP_SERVER}__")
}

impl Dialect for Anthropic {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn read(&self, request: &Value) -> Seen {
        let loaded = items(&request["tools"]).filter(|tool| tool["defer_loading"] != true);
        let tools = loaded.filter_map(|tool| tool["name"].as_str()?.strip_prefix(&prefix()));
        let results =
            items(&request["messages"]).flat_map(|turn| of_type(&turn["content"], "tool_result"));
        Seen {
            tools: tools.map(String::from).collect(),
            results: results.map(|result| text(&result["content"])).collect(),
        }
    }

    fn reply(&self, request: &Value, turn: usize, call: Option<&Call>) -> Vec<Value> {
        let (block, delta, stop_reason) = match call {
            Some(Call(tool, arguments)) => (
                json!({
                    "type": "tool_use", "id": format!("toolu_{turn}"),
                    "name": prefix() + tool, "input": {},
                }),
                json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
                "tool_use",
            ),
            None => (
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": CLOSING_WORDS}),
                "end_turn",
            ),
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({
            "id": format!("msg_{turn}"), "type": "message", "role": "assistant",
            "model": request["model"], "content": [], "usage": usage,
        });
        vec![
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]
    }
}
