//! A model API on loopback that follows a script and remembers what it was shown.

mod anthropic;
mod responses;

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

pub use self::anthropic::Anthropic;
pub use self::responses::Responses;
use crate::supervised::output_of;

/// The gateway's name in the clients' settings.
pub const MCP_SERVER: &str = "toolscout";
const CLOSING_WORDS: &str = "The script is finished.";

/// One of the gateway's tools, and its arguments.
pub struct Call(pub &'static str, pub Value);

/// What a request shows the model.
#[derive(Default)]
pub struct Seen {
    /// The gateway's tools that the model has definitions of.
    pub tools: BTreeSet<String>,
    /// The text of each call's result, in order.
    pub results: Vec<String>,
}

pub trait Dialect: Sync {
    fn path(&self) -> &'static str;
    fn read(&self, request: &Value) -> Seen;
    /// The events that make the call numbered `turn`, or say the closing words if there is none.
    fn reply(&self, request: &Value, turn: usize, call: Option<&Call>) -> Vec<Value>;
}

/// Runs the client made for the model's URL, while the model makes these calls, one a turn.
pub fn play(
    dialect: &'static dyn Dialect,
    script: Vec<Call>,
    client: impl FnOnce(&str) -> Result<Command>,
) -> Result<Seen> {
    let calls = script.len();
    let model = ScriptedModel::start(dialect, script)?;
    let output = client(&model.url()).and_then(|mut client| output_of(&mut client));
    let (seen, output) = (model.finish()?, output?);
    ensure!(output.contains(CLOSING_WORDS), "the client stopped early: {output}");
    ensure!(seen.results.len() == calls, "{} results for {calls} calls", seen.results.len());
    Ok(seen)
}

struct ScriptedModel {
    server: Arc<Server>,
    serving: JoinHandle<Result<Seen>>,
}

impl ScriptedModel {
    fn start(dialect: &'static dyn Dialect, script: Vec<Call>) -> Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let listener = Arc::clone(&server);
        let serving = thread::spawn(move || {
            let mut seen = Seen::default();
            for request in listener.incoming_requests() {
                if request.url().split('?').next() == Some(dialect.path()) {
                    seen = answer(request, dialect, &script)?;
                } else {
                    request.respond(Response::empty(404))?;
                }
            }
            Ok(seen)
        });
        Ok(Self { server, serving })
    }

    fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Stops, and returns what the last request showed, which is the whole conversation.
    fn finish(self) -> Result<Seen> {
        self.server.unblock();
        self.serving.join().map_err(|_| anyhow!("the scripted model panicked"))?
    }
}

fn answer(mut request: Request, dialect: &dyn Dialect, script: &[Call]) -> Result<Seen> {
    let body: Value = std::io::read_to_string(request.as_reader())?.parse()?;
    let seen = dialect.read(&body);
    // Counting results, not requests, keeps the script in step when a client retries.
    let turn = seen.results.len();
    let events = dialect.reply(&body, turn, script.get(turn));
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", text(&event["type"]));
    let header = Header::from_bytes("Content-Type", "text/event-stream").expect("it is ASCII");
    request.respond(
        Response::from_string(events.iter().map(frame).collect::<String>()).with_header(header),
    )?;
    Ok(seen)
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn of_type<'a>(array: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(array).filter(move |item| item["type"] == kind)
}

/// Both dialects give text as a string or as an array of parts.
fn text(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.into(),
        None => items(content).filter_map(|part| part["text"].as_str()).collect(),
    }
}
