//! A plain backend that follows a script, and checks that each call it is sent has one result.

pub mod wire;

use std::collections::VecDeque;
use std::net::Shutdown;
use std::sync::{Arc, Mutex};

use super::*;

#[derive(Clone, Debug)]
pub enum Piece {
    Say(String),
    Think(String),
    /// A name, and arguments as the model wrote them.
    Call(String, String),
    /// In place of a reply: a status and a body.
    Fail(u16, String),
    /// In place of a reply: these very bytes as an event stream.
    Stream(String),
}

pub fn say(words: &str) -> Piece {
    Piece::Say(words.into())
}

pub fn think(words: &str) -> Piece {
    Piece::Think(words.into())
}

pub fn call(name: &str, arguments: impl ToString) -> Piece {
    Piece::Call(name.into(), arguments.to_string())
}

pub fn search(query: &str) -> Piece {
    call("search_tools", json!({"query": query}))
}

pub fn wrapped(name: &str, arguments: impl ToString) -> Piece {
    call("call_tool", format!(r#"{{"name": "{name}", "arguments": {}}}"#, arguments.to_string()))
}

#[derive(Default)]
struct State {
    script: VecDeque<Vec<Piece>>,
    /// Each reply as the next request's history would hold it.
    replies: Vec<Vec<Value>>,
    /// The most tokens that it takes, and its reply to a request that allows no call.
    context: Option<(usize, Piece)>,
}

pub struct Backend {
    pub site: Site,
    state: Arc<Mutex<State>>,
}

impl Backend {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let own = state.clone();
        Self { site: Site::start(move |request| answer(request, &mut own.lock().unwrap())), state }
    }

    pub fn url(&self) -> String {
        self.site.url.replace("/mcp", "")
    }

    pub fn script(&self, replies: impl IntoIterator<Item = Vec<Piece>>) {
        self.state.lock().unwrap().script.extend(replies);
    }

    /// From now on it counts four bytes as a token, refuses more than `tokens`, and gives `summary`
    /// whenever it may call nothing.
    pub fn limit_context(&self, tokens: usize, summary: &str) {
        self.state.lock().unwrap().context = Some((tokens, say(summary)));
    }

    pub fn unplayed(&self) -> usize {
        self.state.lock().unwrap().script.len()
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.site.requests().into_iter().map(|request| request.json).collect()
    }

    pub fn last(&self) -> Value {
        self.bodies().pop().unwrap()
    }

    /// The result that the model was given last.
    pub fn last_result(&self, api: Api) -> String {
        calls_and_results(api, &self.last()).1.pop().unwrap().1
    }

    /// Each request must start with the one before it and its reply, under the same tools.
    #[track_caller]
    pub fn assert_each_request_extends_the_last(&self, api: Api) {
        let (bodies, key) = (self.bodies(), api.history_key());
        for (pair, reply) in bodies.windows(2).zip(&self.state.lock().unwrap().replies) {
            let expected: Vec<_> = items(&pair[0][key]).chain(reply).collect();
            assert_eq!(items(&pair[1][key]).take(expected.len()).collect::<Vec<_>>(), expected);
            assert_eq!(pair[0]["tools"], pair[1]["tools"]);
        }
    }
}

/// The ids of the calls in `request`, and the id and the content of each result.
pub fn calls_and_results(api: Api, request: &Value) -> (Vec<String>, Vec<(String, String)>) {
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    let flat = |content: &Value| content.as_str().map_or_else(|| content.to_string(), String::from);
    for message in items(&request[api.history_key()]) {
        for entry in
            items(&message["content"]).chain(items(&message["tool_calls"])).chain([message])
        {
            match text(entry.get("type").unwrap_or(&entry["role"])) {
                "tool_use" | "function" => calls.push(text(&entry["id"]).into()),
                "function_call" => calls.push(text(&entry["call_id"]).into()),
                "tool_result" => {
                    results.push((text(&entry["tool_use_id"]).into(), flat(&entry["content"])))
                }
                "function_call_output" => {
                    results.push((text(&entry["call_id"]).into(), flat(&entry["output"])))
                }
                "tool" => {
                    results.push((text(&entry["tool_call_id"]).into(), flat(&entry["content"])))
                }
                _ => {}
            }
        }
    }
    (calls, results)
}

fn answer(request: &Request, state: &mut State) {
    let api = APIS
        .into_iter()
        .find(|api| request.target.split('?').next().unwrap().ends_with(api.path()));
    let (tokens, choice) = (request.body.len() / 4, &request.json["tool_choice"]);
    let pieces = match &state.context {
        Some((limit, _)) if tokens > *limit => vec![Piece::Fail(400, "prompt is too long".into())],
        Some((_, summary)) if choice == "none" || choice["type"] == "none" => vec![summary.clone()],
        _ => state.script.pop_front().unwrap_or_default(),
    };
    let stream = |events: &str| {
        request.write(&format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n{events}"));
        request.stream.shutdown(Shutdown::Both).ok();
    };
    let api = match (api, pieces.first()) {
        (_, Some(Piece::Fail(status, body))) => {
            return request.reply(*status, "retry-after: 7", body);
        }
        (_, Some(Piece::Stream(events))) => return stream(events),
        (Some(api), Some(_)) => api,
        _ => return request.reply(404, "", "nothing is scripted"),
    };
    let (mut calls, results) = calls_and_results(api, &request.json);
    let mut answered: Vec<_> = results.into_iter().map(|(id, _)| id).collect();
    calls.sort();
    answered.sort();
    if calls != answered && request.json.get("previous_response_id").is_none() {
        return request.reply(
            400,
            "",
            &format!("the calls {calls:?} have the results {answered:?}"),
        );
    }
    let mut reply = wire::Reply::new(api, state.replies.len(), &pieces, &request.json);
    for event in reply.events.iter_mut().filter(|_| state.context.is_some()) {
        *event = event.replace(r#"_tokens":100"#, &format!(r#"_tokens":{tokens}"#));
    }
    state.replies.push(reply.history);
    match request.json["stream"] == true {
        true => stream(&reply.events.concat()),
        false => request.reply(200, "content-type: application/json", &reply.body),
    }
}
