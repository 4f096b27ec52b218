//! OpenAI Chat Completions, which has no search of its own.

mod messages;
mod reply;

use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw};

use super::{Listing, Reply, Wire, marker, objects};
use crate::toolset::Toolset;
use crate::{Declared, Dialect, Failure, Message, Request, Style, Target};

pub(super) struct Chat;

impl Wire for Chat {
    fn history_key(&self) -> &'static str {
        "messages"
    }

    fn read<'a>(&self, body: Object<'a>) -> Result<Request<'a>, Failure> {
        let sent = objects("messages", body.given("messages"))?;
        let sent = sent.iter().map(|(json, message)| messages::read(*json, message)).collect();
        let mut request = Request::new(Dialect::Chat, body, sent);
        // Several choices would each need rounds of their own.
        request.may_defer =
            request.body.given("n").is_none_or(|choices| choices.as_u64() == Some(1));
        let choice = request.body.object("tool_choice").unwrap_or_default();
        let allowed = choice.object("allowed_tools").and_then(|allowed| allowed.array("tools"));
        let entries = allowed.into_iter().flatten().filter_map(Raw::as_object).chain([choice]);
        request.chosen = entries
            .filter_map(|entry| Some(Target::named(entry.object("function")?.str("name")?)))
            .collect();
        Ok(request)
    }

    fn read_tools(&self, listed: &str) -> Result<Vec<Declared>, Failure> {
        let read = |(json, entry): (Raw<'_>, Object<'_>)| match entry.object("function") {
            Some(function) => Declared::read(json, &function, "parameters"),
            None => Declared {
                style: Style::Opaque,
                ..Declared::read(json, &entry.object("custom").unwrap_or_default(), "")
            },
        };
        Ok(objects("tools", Some(Raw::trusted(listed)))?.into_iter().map(read).collect())
    }

    fn write_tool(&self, tool: &Declared, listing: Listing<'_>) -> String {
        if tool.style == Style::Opaque || tool.members().get("function").is_some() {
            return tool.json.clone();
        }
        let function = ObjectWriter::new()
            .string("name", listing.name)
            .string("description", tool.description.trim_end())
            .raw("parameters", tool.schema());
        ObjectWriter::new()
            .string("type", "function")
            .raw("function", function.finish())
            .optional("cache_control", marker(&tool.json))
            .finish()
    }

    fn write_history(&self, sent: &[Message], _: &Toolset) -> String {
        messages::write(sent)
    }

    fn reply(&self, request: &Request<'_>, _: Arc<Toolset>) -> Box<dyn Reply> {
        Box::new(reply::Joined::new(request))
    }
}
