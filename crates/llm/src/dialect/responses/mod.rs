//! OpenAI Responses.

mod items;
mod read;
mod reply;
mod tools;
mod write;

use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw};

use super::{Listing, Reply, Wire, members};
use crate::toolset::Toolset;
use crate::{Declared, Dialect, Failure, Message, Request};

/// Before the backend's call id, in the id of a hosted search's call.
const SEARCH_ID: &str = "tsc_";

pub(super) struct Responses;

impl Wire for Responses {
    fn history_key(&self) -> &'static str {
        "input"
    }

    fn read<'a>(&self, body: Object<'a>) -> Result<Request<'a>, Failure> {
        read::request(body)
    }

    fn read_tools(&self, listed: &str) -> Result<Vec<Declared>, Failure> {
        tools::read_listed(listed)
    }

    fn write_tool(&self, tool: &Declared, listing: Listing<'_>) -> String {
        tools::write(tool, listing)
    }

    fn write_history(&self, messages: &[Message], toolset: &Toolset) -> String {
        write::history(messages, toolset)
    }

    fn write_choice(&self, choice: Raw<'_>, toolset: &Toolset) -> String {
        tools::write_choice(choice, toolset)
    }

    fn reply(&self, request: &Request<'_>, toolset: Arc<Toolset>) -> Box<dyn Reply> {
        Box::new(reply::Joined::new(request, toolset))
    }
}

/// The documented event has the error's members, and the SDKs raise on one that has `error`.
pub(super) fn error_data(failure: &Failure) -> ObjectWriter {
    let error = Dialect::Responses.error_object(failure);
    ObjectWriter::new()
        .string("type", "error")
        .members(&members(&error), &["type"])
        .raw("error", &error)
}
