//! A streamed request with many tools, and a reply to it, in each model API.

use anyhow::Result;
use serde_json::{Value, json};

use crate::catalog::Catalog;

pub const KEY: &str = "sk-a-fake-key-that-only-benchmarks-use";
pub const CLOSING_WORDS: &str = "Done.";

const RESULT_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Messages,
    Responses,
    Chat,
}

impl Dialect {
    pub const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    pub fn path(self) -> &'static str {
        ["/v1/messages", "/v1/responses", "/v1/chat/completions"][self as usize]
    }

    /// Names that LiteLLM knows, so that it relays each dialect as it is.
    pub fn model(self) -> &'static str {
        ["claude-sonnet-4-5", "gpt-4.1", "gpt-4o"][self as usize]
    }

    /// From a client that knows nothing of search, after so many `calls`. Only `Messages` has any.
    pub fn request(self, catalog: &Catalog, calls: usize) -> Result<String> {
        let mut tools = Vec::new();
        for server in &catalog.servers {
            for tool in &server.tools {
                tools.push(self.tool(&server.name, tools.len(), &tool.get().parse()?));
            }
        }
        let mut turns = vec![json!({"role": "user", "content": "What can you do?"})];
        let output = xtask_replay::megabyte();
        for number in 0..calls {
            let (id, name) = (format!("toolu_{number}"), &tools[number % tools.len()]["name"]);
            let call = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
            let content = &output[number..][..RESULT_BYTES];
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": content});
            turns.push(json!({"role": "assistant", "content": [call]}));
            turns.push(json!({"role": "user", "content": [result]}));
        }
        let mut request = json!({"model": self.model(), "stream": true, "tools": tools});
        request[if self == Self::Responses { "input" } else { "messages" }] = turns.into();
        if self == Self::Messages {
            request["max_tokens"] = 1024.into();
        }
        Ok(request.to_string())
    }

    fn tool(self, server: &str, number: usize, tool: &Value) -> Value {
        // The APIs take 64 of these characters at most, and no name twice.
        let name = format!("mcp__{server}__{}", tool["name"].as_str().unwrap_or_default());
        let name = match name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_") {
            same if same == name && name.len() <= 64 => name,
            other => format!("{other:.56}_{number}"),
        };
        let (about, schema) =
            (tool["description"].as_str().unwrap_or_default(), &tool["inputSchema"]);
        let mut function = json!({"name": name, "description": about});
        function[if self == Self::Messages { "input_schema" } else { "parameters" }] =
            schema.clone();
        match self {
            Self::Messages => {}
            Self::Responses => function["type"] = "function".into(),
            Self::Chat => function = json!({"type": "function", "function": function}),
        }
        function
    }

    /// An event stream that says [`CLOSING_WORDS`].
    pub fn reply(self) -> String {
        let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
        let events = match self {
            Self::Messages => vec![
                json!({"type": "message_start", "message": {
                    "id": "msg_1", "type": "message", "role": "assistant", "model": self.model(),
                    "content": [], "usage": usage,
                }}),
                json!({"type": "content_block_start", "index": 0,
                    "content_block": {"type": "text", "text": ""}}),
                json!({"type": "content_block_delta", "index": 0,
                    "delta": {"type": "text_delta", "text": CLOSING_WORDS}}),
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
                json!({"type": "message_stop"}),
            ],
            Self::Responses => {
                let item = json!({
                    "id": "msg_1", "type": "message", "role": "assistant", "status": "completed",
                    "content": [{"type": "output_text", "text": CLOSING_WORDS, "annotations": []}],
                });
                let response = |status, output| {
                    json!({"id": "resp_1", "object": "response", "created_at": 1,
                        "model": self.model(), "status": status, "output": output, "usage": usage})
                };
                vec![
                    json!({"type": "response.created", "response": response("in_progress", json!([]))}),
                    json!({"type": "response.output_item.added", "output_index": 0, "item": item}),
                    json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
                    json!({"type": "response.completed", "response": response("completed", json!([item]))}),
                ]
            }
            Self::Chat => {
                let chunk = |delta: Value, finish: Value| {
                    json!({"id": "chat_1", "object": "chat.completion.chunk", "created": 1,
                        "model": self.model(),
                        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
                };
                let words = json!({"role": "assistant", "content": CLOSING_WORDS});
                vec![chunk(words, Value::Null), chunk(json!({}), "stop".into())]
            }
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let end = if self == Self::Chat { "data: [DONE]\n\n" } else { "" };
        events.iter().map(frame).collect::<String>() + end
    }
}
