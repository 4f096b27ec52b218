//! A request's input items, and a reply's output items.

use std::collections::VecDeque;

use toolscout_json::{Object, ObjectWriter, Raw};

use super::SEARCH_ID;
use super::tools::{self, SEARCH};
use crate::dialect::{arguments_in, objects, string, text_of};
use crate::{
    Call, Declared, Dialect, Failure, Kind, Message, Outcome, Part, Request, Role, Style, Target,
};

pub(super) fn request(body: Object<'_>) -> Result<Request<'_>, Failure> {
    let mut request = Request::new(Dialect::Responses, body, Vec::new());
    let is_set =
        |key: &&str| request.body.given(key).is_some_and(|value| value.as_bool() != Some(false));
    request.held_by =
        ["previous_response_id", "conversation", "background"].into_iter().find(is_set);
    // Its next request will name this response instead of repeating the conversation.
    request.may_defer = request.body.bool("store") != Some(true);
    request.chosen = tools::chosen(&request.body.object("tool_choice").unwrap_or_default());
    let input = request.body.given("input").unwrap_or(Raw::trusted("[]"));
    if let Some(text) = input.as_str() {
        let source = ObjectWriter::new().string("role", "user").raw("content", input).finish();
        request.messages.push(Message::read(Role::User, vec![Part::text(text)], source));
        return Ok(request);
    }
    let (mut unanswered, mut has_turn) = (VecDeque::new(), false);
    for (json, item) in objects("input", Some(input))? {
        let is_clients = item.str("execution").as_deref() == Some("client");
        let (role, kind) = match string(&item, "type").as_str() {
            "additional_tools" if !has_turn => {
                request.more_tools.extend(brought(&item, false)?);
                continue;
            }
            "additional_tools" => (Role::System, Kind::Added(load(&item, &mut request)?)),
            "tool_search_call" if is_clients => (
                Role::Model,
                Kind::Call(search_call(&item, string(&item, "call_id"), Style::ClientSearch)),
            ),
            "tool_search_call" => {
                // A hosted search has no call id, and clients may leave out the item's.
                let id = item.str("id").map_or_else(
                    || format!("search_{}", request.messages.len()),
                    |id| id.strip_prefix(SEARCH_ID).unwrap_or(&id).to_owned(),
                );
                unanswered.push_back(id.clone());
                (Role::Model, Kind::Call(search_call(&item, id, Style::HostedSearch)))
            }
            "tool_search_output" => {
                let (role, style, id) = match is_clients {
                    true => (Role::User, Style::ClientSearch, string(&item, "call_id")),
                    false => (
                        Role::Model,
                        Style::HostedSearch,
                        unanswered.pop_front().unwrap_or_default(),
                    ),
                };
                (
                    role,
                    Kind::Outcome(Outcome {
                        style,
                        loads: load(&item, &mut request)?,
                        ..Outcome::new(&id, "")
                    }),
                )
            }
            "custom_tool_call" => {
                let arguments = ObjectWriter::new()
                    .raw("input", item.given("input").unwrap_or(Raw::trusted("\"\"")))
                    .finish();
                (Role::Model, Kind::Call(call(&item, arguments, Style::Freeform)))
            }
            kind if kind == "custom_tool_call_output"
                || kind == "function_call_output" && item.get("namespace").is_some() =>
            {
                let blocks = item
                    .array("output")
                    .into_iter()
                    .flatten()
                    .map(|block| block.to_string())
                    .collect();
                (
                    Role::User,
                    Kind::Outcome(Outcome {
                        style: Style::Freeform,
                        blocks,
                        ..Outcome::new(&string(&item, "call_id"), string(&item, "output"))
                    }),
                )
            }
            kind if kind == "item_reference" || kind.is_empty() && item.get("role").is_none() => {
                request.held_by = request.held_by.or(Some("item_reference"));
                (Role::User, Kind::Other)
            }
            _ => plain(&item),
        };
        has_turn |= role == Role::Model;
        request.messages.push(Message::read(role, vec![Part::read(kind, json)], json));
    }
    Ok(request)
}

/// Whose an item is that any backend takes, and what it is.
pub(super) fn plain(item: &Object<'_>) -> (Role, Kind) {
    match string(item, "type").as_str() {
        "message" | "" => {
            let role = match item.str("role").as_deref() {
                Some("user") => Role::User,
                Some("system" | "developer") => Role::System,
                _ => Role::Model,
            };
            (role, Kind::Text(text_of(item.get("content"))))
        }
        "reasoning" => (Role::Model, Kind::Thinking),
        "function_call" => {
            (Role::Model, Kind::Call(call(item, arguments_in(item), Style::Function)))
        }
        kind if kind.ends_with("_output") => {
            (Role::User, Kind::Outcome(Outcome::new(&string(item, "call_id"), "")))
        }
        kind if kind.ends_with("_response") || kind == "compaction" => (Role::User, Kind::Other),
        // The client answers these too, so no round can follow them.
        kind if item.given("call_id").is_some() || kind.ends_with("_request") => {
            (Role::Model, Kind::Call(call(item, String::new(), Style::Opaque)))
        }
        _ => (Role::Model, Kind::Other),
    }
}

fn call(item: &Object<'_>, arguments: String, style: Style) -> Call {
    let group = if style == Style::Opaque { String::new() } else { string(item, "namespace") };
    Call {
        id: string(item, "call_id"),
        tool: Target { group, name: string(item, "name") },
        arguments,
        style,
        ..Call::default()
    }
}

fn search_call(item: &Object<'_>, id: String, style: Style) -> Call {
    Call {
        id,
        tool: Target::named(SEARCH),
        arguments: arguments_in(item),
        style,
        ..Call::default()
    }
}

fn brought(item: &Object<'_>, is_late: bool) -> Result<Vec<Declared>, Failure> {
    let tools =
        tools::read(&format!("input: the tools of a {}", string(item, "type")), item.get("tools"))?;
    Ok(tools.into_iter().map(|tool| Declared { is_deferred: is_late, is_late, ..tool }).collect())
}

/// Adds the tools that `item` brings in the course of the conversation.
fn load(item: &Object<'_>, request: &mut Request<'_>) -> Result<Vec<Target>, Failure> {
    let tools = brought(item, true)?;
    let targets = tools.iter().filter(|tool| !tool.name.is_empty()).map(Declared::target).collect();
    request.more_tools.extend(tools);
    Ok(targets)
}
