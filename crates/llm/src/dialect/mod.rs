//! The three APIs. Each reads a request, writes it for a plain backend, and joins its replies.

mod chat;
mod merged;
mod messages;
mod responses;
mod results;
mod usage;

use std::sync::Arc;

use memchr::memmem;
pub(crate) use messages::REGEX_SEARCH;
use reqwest::StatusCode;
use toolscout_json::{Object, ObjectWriter, Raw, quote};
use usage::Tally;
pub use usage::Usage;

use crate::toolset::Toolset;
use crate::{Declared, Failure, Message, Part, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Anthropic Messages.
    Messages,
    /// OpenAI Responses.
    Responses,
    /// OpenAI Chat Completions.
    Chat,
}

/// How a dialect writes things down.
pub(crate) trait Wire: Sync {
    fn history_key(&self) -> &'static str;
    fn read<'a>(&self, body: Object<'a>) -> Result<Request<'a>, Failure>;
    fn read_tools(&self, listed: &str) -> Result<Vec<Declared>, Failure>;
    /// Gives the client's own text if nothing in it has to change.
    fn write_tool(&self, tool: &Declared, listing: Listing<'_>) -> String;
    fn write_history(&self, messages: &[Message], toolset: &Toolset) -> String;
    fn reply(&self, request: &Request<'_>, toolset: Arc<Toolset>) -> Box<dyn Reply>;

    fn write_choice(&self, choice: Raw<'_>, _: &Toolset) -> String {
        choice.to_string()
    }
}

/// How a tool appears among the backend's.
#[derive(Clone, Copy)]
pub(crate) struct Listing<'a> {
    pub name: &'a str,
    pub is_deferred: bool,
    /// Puts its examples in its description, where every backend shows them.
    pub folds_examples: bool,
}

impl<'a> Listing<'a> {
    pub fn loaded(name: &'a str) -> Self {
        Self { name, is_deferred: false, folds_examples: false }
    }
}

/// One response to the client, read from as many rounds as it takes.
pub(crate) trait Reply: Send {
    /// Passes text, thinking and the calls of tools that `passes` on at once. Gives what is whole.
    fn read_event(
        &mut self,
        data: &str,
        passes: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Arrival>, Failure>;
    /// Reads a round that was not streamed.
    fn read_whole(&mut self, body: &str) -> Result<Vec<Part>, Failure>;
    /// Whether the round's last event has come.
    fn has_ended(&self) -> bool;
    /// Gives what was still open, and whether the backend cut the round off.
    fn end_round(&mut self) -> Result<(Vec<Arrival>, bool), Failure>;
    /// Adds a whole part, in the client's form.
    fn show(&mut self, part: &Part);
    /// Adds the last events, or gives the body of a response that is not streamed.
    fn finish(&mut self, is_paused: bool) -> String;
    /// The events that are left, and then those that end the stream in `failure`.
    fn fail(&mut self, failure: &Failure) -> String;
    fn take_events(&mut self) -> String;
    fn tally(&self) -> &Tally;

    /// Its id and that of its last round, where a later request can name it.
    fn ids(&self) -> Option<(String, String)> {
        None
    }
}

pub(crate) struct Arrival {
    pub part: Part,
    /// Whether the client has it already.
    pub is_shown: bool,
}

impl Dialect {
    pub const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    pub(crate) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::Messages => &messages::Messages,
            Self::Responses => &responses::Responses,
            Self::Chat => &chat::Chat,
        }
    }

    /// Where replies are asked for.
    pub fn path(self) -> &'static str {
        match self {
            Self::Messages => "/v1/messages",
            Self::Responses => "/v1/responses",
            Self::Chat => "/v1/chat/completions",
        }
    }

    /// Where a request's tokens are counted.
    pub fn count_path(self) -> Option<&'static str> {
        match self {
            Self::Messages => Some("/v1/messages/count_tokens"),
            Self::Responses => Some("/v1/responses/input_tokens"),
            Self::Chat => None,
        }
    }

    pub fn read(self, body: &str) -> Result<Request<'_>, Failure> {
        let body = Object::parse(body)
            .map_err(|error| Failure::invalid(format!("The body is no JSON object: {error}.")))?;
        self.wire().read(body)
    }

    /// The provider's own shape of an error, with the backend's words if it had any.
    pub fn error_body(self, failure: &Failure) -> String {
        let body = match self {
            Self::Messages => ObjectWriter::new().string("type", "error"),
            _ => ObjectWriter::new(),
        };
        body.raw("error", self.error_object(failure)).finish()
    }

    fn error_object(self, failure: &Failure) -> String {
        let kind = match (self, failure.status()) {
            (_, StatusCode::UNAUTHORIZED) => "authentication_error",
            (_, StatusCode::FORBIDDEN) => "permission_error",
            (_, StatusCode::TOO_MANY_REQUESTS) => "rate_limit_error",
            (Self::Messages, StatusCode::NOT_FOUND) => "not_found_error",
            (Self::Messages, StatusCode::PAYLOAD_TOO_LARGE) => "request_too_large",
            (_, status) if status.is_client_error() => "invalid_request_error",
            (Self::Messages, _) => "api_error",
            _ => "server_error",
        };
        let mut error = failure.backend_error().unwrap_or_default();
        error.remove("sequence_number");
        let message = quote(&failure.to_string());
        let defaults = [
            ("type", quote(kind)),
            ("message", message),
            ("param", "null".into()),
            ("code", "null".into()),
        ];
        let lacking = defaults
            .iter()
            .take(if self == Self::Messages { 2 } else { 4 })
            .filter(|(key, _)| error.get(key).is_none());
        lacking
            .fold(ObjectWriter::new().members(&error, &[]), |writer, (key, json)| {
                writer.raw(key, json)
            })
            .finish()
    }

    /// The event that ends a stream in `failure`.
    pub fn error_event(self, failure: &Failure) -> String {
        match self {
            Self::Messages => event("error", &self.error_body(failure)),
            Self::Responses => event("error", &responses::error_data(failure).finish()),
            Self::Chat => event("", &self.error_body(failure)),
        }
    }

    /// What keeps a silent stream open.
    pub fn ping(self) -> &'static str {
        match self {
            Self::Messages => "event: ping\ndata: {\"type\":\"ping\"}\n\n",
            _ => ": ping\n\n",
        }
    }

    /// Whether a stream that stops after `events` has stopped on purpose. Inside a model's text
    /// these quotes would be escaped.
    pub fn ends_stream(self, events: &[u8]) -> bool {
        let marks: &[&str] = match self {
            Self::Messages => &["\"message_stop\"", "\"error\""],
            Self::Responses => &[
                "\"response.completed\"",
                "\"response.incomplete\"",
                "\"response.failed\"",
                "\"type\":\"error\"",
                "event: error",
            ],
            Self::Chat => &[
                "data: [DONE]\n",
                "data: [DONE]\r",
                "data:[DONE]",
                "\"finish_reason\":\"",
                "\"finish_reason\": \"",
                "{\"error\"",
            ],
        };
        marks.iter().any(|mark| memmem::find(events, mark.as_bytes()).is_some())
    }
}

/// One server-sent event. Line breaks in JSON are white space, and would end its data.
fn event(name: &str, data: &str) -> String {
    let one_line = |text: &str| text.replace(['\n', '\r'], " ");
    match name {
        "" => format!("data: {}\n\n", one_line(data)),
        name => format!("event: {}\ndata: {}\n\n", one_line(name), one_line(data)),
    }
}

/// The members of `json`, which is an object or nothing.
fn members(json: &str) -> Object<'_> {
    Object::parse(json).unwrap_or_default()
}

fn string(object: &Object<'_>, key: &str) -> String {
    object.str(key).unwrap_or_default().into_owned()
}

/// The objects in the array that a request has at `key`.
fn objects<'a>(key: &str, list: Option<Raw<'a>>) -> Result<Vec<(Raw<'a>, Object<'a>)>, Failure> {
    let items = list
        .and_then(Raw::as_array)
        .ok_or_else(|| Failure::invalid(format!("{key}: must be an array.")))?;
    let read = |(at, item): (usize, Raw<'a>)| {
        Ok((
            item,
            item.as_object()
                .ok_or_else(|| Failure::invalid(format!("{key}.{at}: must be an object.")))?,
        ))
    };
    items.into_iter().enumerate().map(read).collect()
}

/// What the backend sent as an event or a body.
fn parse_reply(json: &str) -> Result<Object<'_>, Failure> {
    let reply = Object::parse(json)
        .map_err(|error| Failure::broken(format!("it sent invalid JSON: {error}")))?;
    let is_error = reply.given("error").is_some()
        || matches!(reply.str("type").as_deref(), Some("error" | "response.failed"));
    if is_error { Err(Failure::Reported(json.to_owned())) } else { Ok(reply) }
}

/// The text of OpenAI's `content`, which is a string or parts.
fn text_of(content: Option<Raw<'_>>) -> String {
    let parts = || {
        content?.as_array().map(|parts| {
            parts.into_iter().filter_map(|part| part.as_object()?.str("text")).collect()
        })
    };
    content.and_then(Raw::as_str).map(String::from).or_else(parts).unwrap_or_default()
}

/// The JSON text of OpenAI's `arguments`, which are a string in some items and JSON in others.
fn arguments_in(call: &Object<'_>) -> String {
    call.given("arguments")
        .map(|arguments| arguments.as_str().map_or_else(|| arguments.to_string(), String::from))
        .unwrap_or_default()
}

/// Arguments that a backend can parse again. A call without such was refused, and says why.
fn valid_arguments(arguments: &str) -> &str {
    if Raw::parse(arguments).is_ok_and(Raw::is_object) { arguments } else { "{}" }
}

/// The `cache_control` of the block `json`.
pub(crate) fn marker(json: &str) -> Option<String> {
    json.contains("\"cache_control\"")
        .then(|| Some(members(json).given("cache_control")?.to_string()))?
}
