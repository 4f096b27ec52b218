//! A model API on loopback that follows a script and remembers what it was shown.

mod anthropic;
mod responses;

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

pub use self::anthropic::Anthropic;
pub use self::responses::Responses;
use super::listener::{self, Listener};
use crate::supervised::output_of;

/// The gateway's name in the clients' settings.
pub const MCP_SERVER: &str = "toolscout";
pub const CLOSING_WORDS: &str = "The script is finished.";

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
    // The last request shows the whole conversation.
    let model = Listener::start(move |seen: &mut Seen, request, body| {
        if listener::path(request) != dialect.path() {
            return Ok(listener::not_found());
        }
        let body = body.parse()?;
        *seen = dialect.read(&body);
        // Counting results, not requests, keeps the script in step when a client retries.
        let turn = seen.results.len();
        Ok(listener::events(&dialect.reply(&body, turn, script.get(turn))))
    })?;
    let output = client(&model.url()).and_then(|mut client| output_of(&mut client));
    let (seen, output) = (model.finish()?, output?);
    ensure!(output.contains(CLOSING_WORDS), "the client stopped early: {output}");
    ensure!(seen.results.len() == calls, "{} results for {calls} calls", seen.results.len());
    Ok(seen)
}

pub fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn of_type<'a>(array: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(array).filter(move |item| item["type"] == kind)
}

/// Both dialects give text as a string or as an array of parts.
pub fn text(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.into(),
        None => items(content).filter_map(|part| part["text"].as_str()).collect(),
    }
}
