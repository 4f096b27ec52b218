//! Chat messages. A part of the model's is some of its message's members.

use std::borrow::Cow;

use toolscout_json::{Object, ObjectWriter, Raw, array, quote};

use crate::dialect::merged::Merged;
use crate::dialect::{arguments_in, members, string, text_of, valid_arguments};
use crate::request::replaced;
use crate::{Call, Dialect, Kind, Message, Outcome, Part, Role, Style, Target};

/// Where the backends that think put their thoughts.
const THINKING: [&str; 4] =
    ["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks"];

pub(super) fn read(json: Raw<'_>, message: &Object<'_>) -> Message {
    let (role, parts) = match string(message, "role").as_str() {
        "assistant" => (Role::Model, model_parts(message)),
        "tool" => (
            Role::User,
            vec![Part::new(Kind::Outcome(Outcome::new(&string(message, "tool_call_id"), "")))],
        ),
        "user" => (Role::User, vec![Part::text(text_of(message.get("content")))]),
        _ => (Role::System, Vec::new()),
    };
    Message::read(role, parts, json)
}

pub(super) fn model_parts(message: &Object<'_>) -> Vec<Part> {
    let (mut thinking, mut text, mut fields) =
        (ObjectWriter::new(), ObjectWriter::new(), ObjectWriter::new());
    for (key, value) in message.iter() {
        let is_blank = ["null", "\"\"", "[]"].contains(&value.text());
        match key {
            "role" | "tool_calls" => {}
            "content" if !is_blank => text = text.raw(key, value),
            _ if THINKING.contains(&key) && !is_blank => thinking = thinking.raw(key, value),
            _ => fields = fields.raw(key, value),
        }
    }
    let groups = [
        (Kind::Fields, fields),
        (Kind::Thinking, thinking),
        (Kind::Text(text_of(message.get("content"))), text),
    ];
    let groups = groups.into_iter().filter(|(_, group)| !group.is_empty());
    let calls = message.array("tool_calls").into_iter().flatten().map(read_call);
    groups.map(|(kind, group)| Part::read(kind, group.finish())).chain(calls).collect()
}

/// `message` with each streamed block of thinking in one piece, which its signature ends.
pub(super) fn joined_thoughts(message: &str) -> String {
    let message = members(message);
    let join = |pieces: Vec<Raw<'_>>| {
        let mut blocks = Vec::<Merged>::new();
        for piece in pieces.into_iter().filter_map(Raw::as_object) {
            let is_open = |block: &&mut Merged| {
                let is_sealed =
                    !block.text("signature").is_empty() || !block.text("data").is_empty();
                block.text("type") == string(&piece, "type") && !is_sealed
            };
            match blocks.last_mut().filter(is_open) {
                Some(block) => block.add_all(&piece, &["format"]),
                None => blocks.push(Merged::of(&piece)),
            }
        }
        array(blocks.iter().map(Merged::json))
    };
    let joined: Vec<_> =
        THINKING.iter().filter_map(|&key| Some((key, join(message.array(key)?)))).collect();
    replaced(
        &message,
        &joined.iter().map(|(key, json)| (*key, Some(json.as_str()))).collect::<Vec<_>>(),
    )
}

pub(super) fn read_call(json: Raw<'_>) -> Part {
    let entry = json.as_object().unwrap_or_default();
    let call = match entry.object("function") {
        Some(function) => Call {
            tool: Target::named(string(&function, "name")),
            arguments: arguments_in(&function),
            ..Call::default()
        },
        None => Call { style: Style::Opaque, ..Call::default() },
    };
    Part::read(Kind::Call(Call { id: string(&entry, "id"), ..call }), json)
}

pub(super) fn write_call(part: &Part, call: &Call) -> String {
    if call.style == Style::Opaque {
        return part.json.clone();
    }
    let entry = members(&part.json);
    let arguments = if call.is_hidden { valid_arguments(&call.arguments) } else { &call.arguments };
    let function = replaced(
        &entry.object("function").unwrap_or_default(),
        &[("name", Some(&quote(&call.tool.name))), ("arguments", Some(&quote(arguments)))],
    );
    replaced(
        &entry,
        &[
            ("id", Some(&quote(&call.id))),
            ("type", Some("\"function\"")),
            ("function", Some(&function)),
        ],
    )
}

/// The message of the model's that `parts` make.
pub(super) fn write_model(parts: &[Part]) -> String {
    let mut message = Merged::of(&members(r#"{"role":"assistant","content":null}"#));
    for part in parts {
        match &part.kind {
            Kind::Call(call) => {
                message.add("tool_calls", Raw::trusted(&array([write_call(part, call)])))
            }
            Kind::Text(text) if part.json.is_empty() => {
                message.add("content", Raw::trusted(&quote(text)))
            }
            _ => message.add_all(&members(&part.json), &[]),
        }
    }
    message.json()
}

pub(super) fn write(messages: &[Message]) -> String {
    let mut written = Vec::<Cow<'_, str>>::new();
    for message in messages {
        match &message.source {
            Some(source) => written.push(source.into()),
            None if message.role == Role::Model => {
                let says_something =
                    message.parts.iter().any(|part| !matches!(part.kind, Kind::Fields));
                written.extend(says_something.then(|| write_model(&message.parts).into()));
            }
            None => written.extend(
                message
                    .parts
                    .iter()
                    .filter_map(|part| write_client(message.role, part))
                    .map(Into::into),
            ),
        }
    }
    array(written)
}

fn write_client(role: Role, part: &Part) -> Option<String> {
    let message = match &part.kind {
        Kind::Outcome(outcome) => ObjectWriter::new()
            .string("role", "tool")
            .string("tool_call_id", &outcome.id)
            .raw("content", Dialect::Chat.content(outcome)),
        Kind::Text(text) => ObjectWriter::new()
            .string("role", if role == Role::System { "system" } else { "user" })
            .string("content", text),
        _ => return None,
    };
    Some(message.finish())
}
