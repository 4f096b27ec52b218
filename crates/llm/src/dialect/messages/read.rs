//! A request's messages, and a reply's blocks.

use memchr::memmem;
use toolscout_json::{Object, ObjectWriter, Raw};

use super::tools::{self, BM25_SEARCH, MCP_TOOLSET, REGEX_SEARCH};
use super::{CONNECTOR_ID, SEARCH_ID};
use crate::dialect::{marker, objects, string};
use crate::{
    Call, Declared, Dialect, Failure, Kind, Message, Outcome, Part, Request, Role, Style, Target,
};

pub(super) fn request(body: Object<'_>) -> Result<Request<'_>, Failure> {
    let mut request = Request::new(Dialect::Messages, body, Vec::new());
    request.held_by = request.body.given("thread").map(|_| "thread");
    let choice = request.body.object("tool_choice").unwrap_or_default();
    request.chosen.extend(choice.str("name").map(Target::named));
    if memmem::find(request.tools().text().as_bytes(), MCP_TOOLSET.as_bytes()).is_some() {
        let tools = objects("tools", Some(request.tools()))?.into_iter();
        let toolsets = tools.filter(|(_, tool)| tool.str("type").as_deref() == Some(MCP_TOOLSET));
        request.toolsets.extend(toolsets.map(|(json, _)| (json.to_string(), false)));
    }
    let listed = request.body.given("messages").or(request.held_by.map(|_| Raw::trusted("[]")));
    for (json, members) in objects("messages", listed)? {
        let message = message(json, &members, &mut request)?;
        request.messages.push(message);
    }
    Ok(request)
}

fn message(
    json: Raw<'_>,
    members: &Object<'_>,
    request: &mut Request<'_>,
) -> Result<Message, Failure> {
    let at = request.messages.len();
    let role = match members.str("role").as_deref() {
        Some("assistant") => Role::Model,
        Some("user") => Role::User,
        Some("system") => Role::System,
        _ => {
            return Err(Failure::invalid(format!(
                "messages.{at}.role: must be user, assistant or system."
            )));
        }
    };
    let mut message = Message::read(role, Vec::new(), json);
    let fields = ObjectWriter::new().members(members, &["role", "content"]);
    message.parts.extend((!fields.is_empty()).then(|| Part::read(Kind::Fields, fields.finish())));
    let content = members.given("content").or((role == Role::System).then_some(Raw::trusted("[]")));
    if let Some(text) = content.and_then(Raw::as_str) {
        message.parts.push(Part::text(text));
        return Ok(message);
    }
    for (json, block) in objects(&format!("messages.{at}.content"), content)? {
        let kind = match string(&block, "type").as_str() {
            "server_tool_use"
                if [REGEX_SEARCH, BM25_SEARCH].contains(&&*string(&block, "name")) =>
            {
                Kind::Call(call(&block, Style::HostedSearch, SEARCH_ID))
            }
            "mcp_tool_use" => Kind::Call(call(&block, Style::Connector, CONNECTOR_ID)),
            "tool_search_tool_result" => Kind::Outcome(search_result(&block)),
            "mcp_tool_result" => Kind::Outcome(result(&block, Style::Connector, CONNECTOR_ID)),
            "tool_result" => Kind::Outcome(client_result(json, &block)?),
            "tool_addition" => Kind::Added(vec![changed_tool(&block, request)?]),
            "tool_removal" => Kind::Removed(vec![changed_tool(&block, request)?]),
            "mcp_tool_listing" => {
                request.listings.push(json.to_string());
                message.source = None;
                continue;
            }
            _ => plain_kind(&block),
        };
        message.parts.push(Part::read(kind, json));
    }
    Ok(message)
}

/// The kind of a block that any backend may send.
pub(super) fn plain_kind(block: &Object<'_>) -> Kind {
    match string(block, "type").as_str() {
        "text" => Kind::Text(string(block, "text")),
        "thinking" | "redacted_thinking" => Kind::Thinking,
        "tool_use" => Kind::Call(call(block, Style::Function, "")),
        _ => Kind::Other,
    }
}

fn id(block: &Object<'_>, key: &str, prefix: &str) -> String {
    let id = string(block, key);
    id.strip_prefix(prefix).unwrap_or(&id).to_owned()
}

fn call(block: &Object<'_>, style: Style, prefix: &str) -> Call {
    Call {
        id: id(block, "id", prefix),
        tool: Target { group: string(block, "server_name"), name: string(block, "name") },
        arguments: block.given("input").unwrap_or(Raw::EMPTY_OBJECT).to_string(),
        style,
        ..Call::default()
    }
}

/// An ordinary result passes as it is, so its content is read only if it may hold references.
fn client_result(json: Raw<'_>, block: &Object<'_>) -> Result<Outcome, Failure> {
    let id = string(block, "tool_use_id");
    if id.starts_with(SEARCH_ID) {
        return Err(Failure::invalid(format!(
            "A tool_result cannot answer {id}: that is a call of a server tool, which the API runs itself."
        )));
    }
    Ok(match memmem::find(json.text().as_bytes(), b"\"tool_reference\"") {
        Some(_) => result(block, Style::Function, ""),
        None => Outcome::new(&id, ""),
    })
}

fn result(block: &Object<'_>, style: Style, prefix: &str) -> Outcome {
    let mut outcome = Outcome {
        style,
        is_error: block.bool("is_error") == Some(true),
        ..Outcome::new(&id(block, "tool_use_id", prefix), string(block, "content"))
    };
    let mut moved_marker = None;
    for item in block
        .array("content")
        .or_else(|| block.object("content")?.array("tool_references"))
        .unwrap_or_default()
    {
        match item.as_object().filter(|item| item.str("type").as_deref() == Some("tool_reference"))
        {
            Some(reference) => {
                outcome.loads.push(Target::named(
                    reference.str("tool_name").or(reference.str("name")).unwrap_or_default(),
                ));
                moved_marker = marker(item.text()).or(moved_marker);
            }
            None => outcome.blocks.push(item.to_string()),
        }
    }
    let members =
        ObjectWriter::new().members(block, &["type", "tool_use_id", "content", "is_error"]);
    let moved_marker = moved_marker.filter(|_| block.get("cache_control").is_none());
    Outcome { members: members.optional("cache_control", moved_marker).finish(), ..outcome }
}

fn search_result(block: &Object<'_>) -> Outcome {
    let content = block.object("content").unwrap_or_default();
    let error_code = content.str("error_code").map(String::from);
    Outcome {
        is_error: error_code.is_some(),
        error_code,
        text: string(&content, "error_message"),
        ..result(block, Style::HostedSearch, SEARCH_ID)
    }
}

/// The tool that a `tool_addition` or `tool_removal` names. One that it defines joins `request`.
fn changed_tool(block: &Object<'_>, request: &mut Request<'_>) -> Result<Target, Failure> {
    let tool = block.object("tool").unwrap_or_default();
    match tool.given("definition").and_then(|json| Some((json, json.as_object()?))) {
        Some((json, definition)) if definition.str("type").as_deref() == Some(MCP_TOOLSET) => {
            request.toolsets.push((json.to_string(), true));
            Ok(Target { group: string(&definition, "mcp_server_name"), name: String::new() })
        }
        Some((json, definition)) => {
            let tool =
                Declared { is_deferred: true, is_late: true, ..tools::read(json, &definition)? };
            let target = tool.target();
            request.more_tools.push(tool);
            Ok(target)
        }
        None => Some(Target { group: string(&tool, "server_name"), name: string(&tool, "name") })
            .filter(|target| *target != Target::default())
            .ok_or_else(|| {
                Failure::invalid(format!(
                    "messages.{}: a {} must name a tool.",
                    request.messages.len(),
                    string(block, "type")
                ))
            }),
    }
}
