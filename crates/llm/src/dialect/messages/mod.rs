//! Anthropic Messages.

mod read;
mod reply;
mod tools;
mod write;

use std::sync::Arc;

pub(crate) use tools::REGEX_SEARCH;
use toolscout_json::Object;

use super::{Listing, Reply, Wire};
use crate::toolset::Toolset;
use crate::{Declared, Failure, Message, Request};

/// Before the backend's id, in the id of a call that toolscout serves.
const SEARCH_ID: &str = "srvtoolu_";
const CONNECTOR_ID: &str = "mcptoolu_";

pub(super) struct Messages;

impl Wire for Messages {
    fn history_key(&self) -> &'static str {
        "messages"
    }

    fn read<'a>(&self, body: Object<'a>) -> Result<Request<'a>, Failure> {
        read::request(body)
    }

    fn read_tools(&self, listed: &str) -> Result<Vec<Declared>, Failure> {
        tools::read_all(listed)
    }

    fn write_tool(&self, tool: &Declared, listing: Listing<'_>) -> String {
        tools::write(tool, listing)
    }

    fn write_history(&self, messages: &[Message], toolset: &Toolset) -> String {
        write::history(messages, toolset)
    }

    fn reply(&self, request: &Request<'_>, _: Arc<Toolset>) -> Box<dyn Reply> {
        Box::new(reply::Joined::new(request))
    }
}
