//! A client that keeps a history, checks the order of events, and answers each call with "done".

use super::*;

pub struct Talk {
    pub api: Api,
    pub request: Value,
}

/// A whole reply, however it came.
#[derive(Debug, Default)]
pub struct Heard {
    pub raw: String,
    /// The message, response or completion.
    pub reply: Value,
    /// Blocks or items; for Chat, the calls.
    pub output: Vec<Value>,
    pub words: String,
    /// The name and the arguments of each call that is the client's to run.
    pub calls: Vec<(String, Value)>,
    pub ending: String,
}

impl Heard {
    pub fn kinds(&self) -> Vec<&str> {
        self.output.iter().map(|block| text(&block["type"])).collect()
    }

    pub fn called(&self) -> Vec<&str> {
        self.calls.iter().map(|(name, _)| name.as_str()).collect()
    }
}

pub fn events(stream: &str) -> Vec<Value> {
    stream
        .lines()
        .filter_map(|line| line.strip_prefix("data: "))
        .filter(|data| *data != "[DONE]")
        .map(parse)
        .collect()
}

impl Talk {
    pub fn new(api: Api, is_streamed: bool, tools: impl Into<Vec<Value>>) -> Self {
        let request = json!({"model": "m", "stream": is_streamed, "tools": tools.into(), api.history_key(): [], "unheard_of": [1]});
        let mut talk = Self { api, request };
        talk.tell("Hello");
        talk
    }

    pub fn history(&mut self) -> &mut Vec<Value> {
        self.request[self.api.history_key()].as_array_mut().unwrap()
    }

    pub fn tell(&mut self, words: &str) {
        self.history().push(json!({"role": "user", "content": words}));
    }

    pub fn send(&self, proxy: &Service) -> crate::harness::Reply {
        proxy
            .stranger()
            .with("x-toolscout-token", PROXY_TOKEN)
            .fetch(&format!("POST {}", self.api.path()), &self.request.to_string())
    }

    /// The error of a request that is refused with `status`.
    #[track_caller]
    pub fn refusal(&self, proxy: &Service, status: u16) -> String {
        let (actual, body) = self.send(proxy).whole();
        assert_eq!(actual, status, "{body}");
        let error = parse(&body);
        assert_eq!(error["type"] == "error", self.api == Api::Messages, "{body}");
        assert!(error["error"]["type"].is_string(), "{body}");
        text(&error["error"]["message"]).to_owned()
    }

    /// Sends the history, and adds the reply and the results of its calls.
    #[track_caller]
    pub fn ask(&mut self, proxy: &Service) -> Heard {
        let (status, raw) = self.send(proxy).whole();
        assert_eq!(status, 200, "{raw}");
        let reply = match (self.request["stream"] == true, self.api) {
            (false, _) => parse(&raw),
            (true, Api::Messages) => joined_message(events(&raw)),
            (true, Api::Responses) => joined_response(events(&raw)),
            (true, Api::Chat) => joined_completion(events(&raw)),
        };
        let message = &reply["choices"][0]["message"];
        let (output, ending, echo) = match self.api {
            Api::Messages => (
                &reply["content"],
                &reply["stop_reason"],
                json!([{"role": "assistant", "content": reply["content"]}]),
            ),
            Api::Responses => (&reply["output"], &reply["status"], reply["output"].clone()),
            Api::Chat => {
                (&message["tool_calls"], &reply["choices"][0]["finish_reason"], json!([message]))
            }
        };
        self.history().extend(items(&echo).cloned());
        let mut heard = Heard {
            raw,
            output: items(output).cloned().collect(),
            ending: text(ending).into(),
            words: text(&message["content"]).into(),
            ..Heard::default()
        };
        let mut blocks = Vec::new();
        for entry in items(output) {
            let call = entry.get("function").unwrap_or(entry);
            heard.words.extend(
                [text(&entry["text"]), text(&entry["content"][0]["text"])]
                    .into_iter()
                    .filter(|_| entry.get("tool_use_id").is_none()),
            );
            match text(&entry["type"]) {
                "tool_use" => blocks.push(json!({"type": "tool_result", "tool_use_id": entry["id"], "content": "done"})),
                "function_call" => self.history().push(json!({"type": "function_call_output", "call_id": entry["call_id"], "output": "done"})),
                "function" => self.history().push(json!({"role": "tool", "tool_call_id": entry["id"], "content": "done"})),
                _ => continue,
            }
            heard.calls.push((
                text(&call["name"]).into(),
                call.get("input").cloned().unwrap_or_else(|| parse(text(&call["arguments"]))),
            ));
        }
        self.history()
            .extend((!blocks.is_empty()).then(|| json!({"role": "user", "content": blocks})));
        Heard { reply, ..heard }
    }
}

fn append(target: &mut Value, more: &Value) {
    *target = json!([text(target), text(more)].concat());
}

fn joined_message(events: Vec<Value>) -> Value {
    assert_eq!(events.last().unwrap()["type"], "message_stop", "{events:#?}");
    let (mut message, mut blocks, mut open) =
        (events[0]["message"].clone(), Vec::<Value>::new(), false);
    for event in &events[1..events.len() - 1] {
        match text(&event["type"]) {
            "content_block_start" => {
                assert!(!std::mem::replace(&mut open, true), "blocks overlap");
                blocks.push(event["content_block"].clone());
            }
            "content_block_delta" => {
                let mut fields = event["delta"].as_object().unwrap().iter();
                let (key, more) = fields.find(|(key, _)| *key != "type").unwrap();
                append(&mut blocks.last_mut().unwrap()[key], more);
            }
            "content_block_stop" => {
                let block = blocks.last_mut().unwrap().as_object_mut().unwrap();
                block
                    .remove("partial_json")
                    .map(|input| block.insert("input".into(), parse(text(&input))));
                open = false;
            }
            "message_delta" => {
                message = message
                    .with("stop_reason", event["delta"]["stop_reason"].clone())
                    .with("usage", event["usage"].clone())
            }
            other => assert_eq!(other, "ping"),
        }
        assert!(event.get("index").is_none_or(|index| index == blocks.len() - 1), "{event}");
    }
    message.with("content", json!(blocks))
}

fn joined_response(events: Vec<Value>) -> Value {
    let response = events.last().unwrap()["response"].clone();
    assert_eq!(
        (text(&events[0]["type"]), &events[0]["response"]["id"]),
        ("response.created", &response["id"])
    );
    let (mut added, mut done) = (0, Vec::new());
    for (number, event) in events.iter().enumerate() {
        assert!(event.get("sequence_number").is_none_or(|own| own == number), "{event}");
        added += usize::from(event["type"] == "response.output_item.added");
        done.extend((event["type"] == "response.output_item.done").then(|| event["item"].clone()));
        assert!(event.get("output_index").is_none_or(|index| index == added - 1), "{event}");
    }
    assert_eq!(response["output"], json!(done));
    response
}

fn joined_completion(events: Vec<Value>) -> Value {
    let (mut message, mut calls, mut whole) =
        (json!({"content": null}), Vec::<Value>::new(), events[0].clone());
    for chunk in &events {
        assert_eq!(chunk["id"], whole["id"]);
        assert!(
            whole["choices"][0]["finish_reason"].is_null() || chunk["choices"] == json!([]),
            "{chunk}"
        );
        let choice = &chunk["choices"][0];
        for (key, more) in
            choice["delta"].as_object().into_iter().flatten().filter(|(_, more)| more.is_string())
        {
            append(&mut message[key], more);
        }
        for delta in items(&choice["delta"]["tool_calls"]) {
            match calls.get_mut(delta["index"].as_u64().unwrap() as usize) {
                Some(call) => {
                    append(&mut call["function"]["arguments"], &delta["function"]["arguments"])
                }
                None => calls.push(
                    json!({"id": delta["id"], "type": "function", "function": delta["function"]}),
                ),
            }
            message["tool_calls"] = json!(calls);
        }
        whole["usage"] = chunk["usage"].clone();
        whole["choices"][0]["finish_reason"] =
            choice.get("finish_reason").unwrap_or(&whole["choices"][0]["finish_reason"]).clone();
    }
    whole["choices"][0]["message"] = message;
    whole
}
