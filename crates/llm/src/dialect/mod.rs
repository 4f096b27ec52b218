//! The three APIs. Each reads a request, writes it for a plain backend, and joins its replies.

mod chat;
mod errors;
mod events;
mod fields;
mod merged;
mod messages;
mod responses;
mod results;
mod usage;

use std::sync::Arc;

use events::event;
pub(crate) use fields::marker;
use fields::{arguments_in, members, objects, parse_reply, string, text_of, valid_arguments};
pub(crate) use messages::REGEX_SEARCH;
use toolscout_json::{Object, Raw};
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
    fn finish(&mut self, ending: Ending, usage: Option<String>) -> String;
    /// The events that are left, and then those that end the stream in `failure`.
    fn fail(&mut self, failure: &Failure) -> String;
    fn take_events(&mut self) -> String;
    fn tally(&self) -> &Tally;

    /// Its id, where a later request can go on from that.
    fn id(&self) -> Option<String> {
        None
    }
}

/// Why a response ends. The backend has said so itself for the first two.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Finished,
    CutOff,
    /// A call broke off at the limit on output, as every further attempt would.
    OutOfTokens,
    /// We stopped the model before it had finished.
    Paused,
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
}
