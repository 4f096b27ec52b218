//! The OpenAI Responses API, as Codex uses it.

use serde_json::{Value, json};

use super::{CLOSING_WORDS, Call, Dialect, MCP_SERVER, Seen, items, of_type, text};

pub struct Responses;

fn namespace() -> String {
    format!("mcp__{MCP_SERVER}")
}

fn codex_searches(request: &Value) -> impl Iterator<Item = &Value> {
    of_type(&request["input"], "tool_search_output")
}

impl Dialect for Responses {
    fn path(&self) -> &'static str {
        "/v1/responses"
    }

    fn read(&self, request: &Value) -> Seen {
        let namespaces =
            codex_searches(request).chain([request]).flat_map(|holder| items(&holder["tools"]));
        let ours = namespaces.filter(|entry| entry["name"] == namespace());
        let results = of_type(&request["input"], "function_call_output");
        Seen {
            tools: ours
                .flat_map(|entry| items(&entry["tools"]))
                .map(|tool| text(&tool["name"]))
                .collect(),
            results: results.map(|result| text(&result["output"])).collect(),
        }
    }

    fn reply(&self, request: &Value, turn: usize, call: Option<&Call>) -> Vec<Value> {
        let item = match call {
            // Codex hides every MCP tool behind its own search, the gateway's three included.
            _ if codex_searches(request).next().is_none() => json!({
                "type": "tool_search_call", "call_id": "load", "execution": "client",
                "status": "completed", "arguments": {"query": MCP_SERVER},
            }),
            Some(Call(tool, arguments)) => json!({
                "type": "function_call", "call_id": format!("call_{turn}"),
                "namespace": namespace(), "name": tool, "arguments": arguments.to_string(),
            }),
            None => json!({
                "type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": CLOSING_WORDS}],
            }),
        };
        let response = json!({"id": format!("resp_{}", items(&request["input"]).count())});
        vec![
            json!({"type": "response.created", "response": response}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": response}),
        ]
    }
}
