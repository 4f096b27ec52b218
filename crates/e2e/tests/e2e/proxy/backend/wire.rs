//! A scripted reply in each dialect. Every round reads 100 tokens and writes 10.

use super::*;

pub struct Reply {
    pub body: String,
    pub events: Vec<String>,
    /// What a client would add to its history.
    pub history: Vec<Value>,
}

fn frame(data: Value) -> String {
    match data["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}

fn halves(whole: &str) -> [&str; 2] {
    whole.split_at(whole.floor_char_boundary(whole.len() / 2)).into()
}

impl Reply {
    pub fn new(api: Api, round: usize, pieces: &[Piece], request: &Value) -> Self {
        let numbered =
            pieces.iter().enumerate().map(|(at, piece)| (at, format!("{round}_{at}"), piece));
        match api {
            Api::Messages => Self::message(round, numbered.collect()),
            Api::Responses => Self::response(round, numbered.collect(), request),
            Api::Chat => Self::completion(round, numbered.collect()),
        }
    }

    fn message(round: usize, pieces: Vec<(usize, String, &Piece)>) -> Self {
        let usage = json!({"input_tokens": 100, "output_tokens": 1});
        let head = json!({"id": format!("msg_{round}"), "type": "message", "role": "assistant", "content": [], "usage": usage, "extra": 1});
        let (mut events, mut blocks, mut written) =
            (vec![json!({"type": "message_start", "message": head})], Vec::new(), Vec::new());
        for (index, id, piece) in pieces {
            let (start, kind, key, content) = match piece {
                Piece::Think(words) => (
                    json!({"type": "thinking", "thinking": "", "signature": ""}),
                    "thinking_delta",
                    "thinking",
                    words,
                ),
                Piece::Call(name, input) => (
                    json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
                    "input_json_delta",
                    "partial_json",
                    input,
                ),
                Piece::Say(words) => {
                    (json!({"type": "text", "text": ""}), "text_delta", "text", words)
                }
                _ => unreachable!(),
            };
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            let mut deltas =
                Vec::from(halves(content).map(|half| json!({"type": kind, key: half})));
            let block = match piece {
                Piece::Call(..) => {
                    start.with("input", json!("INPUT")).to_string().replace("\"INPUT\"", content)
                }
                Piece::Think(_) => {
                    deltas
                        .push(json!({"type": "signature_delta", "signature": format!("sig_{id}")}));
                    start
                        .with(key, json!(content))
                        .with("signature", json!(format!("sig_{id}")))
                        .to_string()
                }
                _ => start.with(key, json!(content)).to_string(),
            };
            events.extend(deltas.into_iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ));
            events.push(json!({"type": "content_block_stop", "index": index}));
            blocks.push(serde_json::from_str(&block).unwrap_or(Value::Null));
            written.push(block);
        }
        let reason = if blocks.iter().any(|block| block["type"] == "tool_use") {
            "tool_use"
        } else {
            "end_turn"
        };
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}));
        events.push(json!({"type": "message_stop"}));
        let body = head
            .with("stop_reason", json!(reason))
            .with("usage", usage.with("output_tokens", json!(10)))
            .with("content", json!("BLOCKS"));
        Self {
            body: body.to_string().replace("\"BLOCKS\"", &format!("[{}]", written.join(","))),
            events: events.into_iter().map(frame).collect(),
            history: vec![json!({"role": "assistant", "content": blocks})],
        }
    }

    fn response(round: usize, pieces: Vec<(usize, String, &Piece)>, request: &Value) -> Self {
        let head = json!({"id": format!("resp_{round}"), "object": "response", "status": "in_progress", "output": [], "tools": request["tools"], "extra": 1});
        let (mut events, mut output) =
            (vec![json!({"type": "response.created", "response": head})], Vec::new());
        for (index, id, piece) in pieces {
            let (item, kind, content) = match piece {
                Piece::Think(words) => (
                    json!({"type": "reasoning", "id": format!("rs_{id}"), "summary": [{"type": "summary_text", "text": words}]}),
                    "reasoning_summary_text",
                    words,
                ),
                Piece::Call(name, input) => (
                    json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": format!("call_{id}"), "name": name, "arguments": input}),
                    "function_call_arguments",
                    input,
                ),
                Piece::Say(words) => (
                    json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "content": [{"type": "output_text", "text": words}]}),
                    "output_text",
                    words,
                ),
                _ => unreachable!(),
            };
            let at = json!({"output_index": index, "item_id": item["id"]});
            events.push(
                json!({"type": "response.output_item.added", "output_index": index, "item": item}),
            );
            events.extend(halves(content).map(|half| {
                at.clone()
                    .with("type", json!(format!("response.{kind}.delta")))
                    .with("delta", json!(half))
            }));
            events.push(
                json!({"type": "response.output_item.done", "output_index": index, "item": item}),
            );
            output.push(item);
        }
        let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
        let body = head
            .with("status", json!("completed"))
            .with("output", json!(output))
            .with("usage", usage);
        events.push(json!({"type": "response.completed", "response": body}));
        Self {
            body: body.to_string(),
            events: events.into_iter().map(frame).collect(),
            history: output,
        }
    }

    fn completion(round: usize, pieces: Vec<(usize, String, &Piece)>) -> Self {
        let (mut message, mut deltas, mut calls) = (
            json!({"role": "assistant", "content": null}),
            vec![json!({"role": "assistant"})],
            Vec::new(),
        );
        for (_, id, piece) in pieces {
            let (key, words) = match piece {
                Piece::Think(words) => ("reasoning_content", words),
                Piece::Say(words) => ("content", words),
                Piece::Call(name, input) => {
                    let call = |input: &str| json!({"id": format!("call_{id}"), "type": "function", "function": {"name": name, "arguments": input}});
                    let [first, second] = halves(input);
                    let pieces = [call(first), json!({"function": {"arguments": second}})];
                    deltas.extend(pieces.map(
                        |piece| json!({"tool_calls": [piece.with("index", json!(calls.len()))]}),
                    ));
                    calls.push(call(input));
                    message["tool_calls"] = json!(calls);
                    continue;
                }
                _ => unreachable!(),
            };
            message[key] = json!(words);
            deltas.extend(halves(words).map(|half| json!({key: half})));
        }
        let (reason, usage) = (
            if calls.is_empty() { "stop" } else { "tool_calls" },
            json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}),
        );
        let with =
            |choices: Value| json!({"id": format!("chat_{round}"), "choices": choices, "extra": 1});
        let mut events: Vec<_> =
            deltas.into_iter().map(|delta| with(json!([{"index": 0, "delta": delta}]))).collect();
        events.push(with(json!([{"index": 0, "delta": {}, "finish_reason": reason}])));
        events.push(with(json!([])).with("usage", usage.clone()));
        Self {
            body: with(json!([{"index": 0, "message": message, "finish_reason": reason}]))
                .with("usage", usage)
                .to_string(),
            events: events.into_iter().map(frame).chain(["data: [DONE]\n\n".into()]).collect(),
            history: vec![message],
        }
    }
}
