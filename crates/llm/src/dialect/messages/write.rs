//! Messages for a plain backend, and the blocks that only a client is shown.

use toolscout_json::{ObjectWriter, array, quote};

use super::{CONNECTOR_ID, SEARCH_ID};
use crate::dialect::{marker, members, valid_arguments};
use crate::request::replaced;
use crate::toolset::{Load, Toolset};
use crate::{Call, Dialect, Kind, Message, Outcome, Part, Role, Style, Target};

pub(super) fn history(messages: &[Message], toolset: &Toolset) -> String {
    let role = |message: &Message| match message.role {
        Role::Model => "assistant",
        Role::System if toolset.load == Load::Native => "system",
        _ => "user",
    };
    let mut written = Vec::new();
    for run in messages.chunk_by(|one, next| role(one) == role(next)) {
        let role = run.first().map_or("", role);
        let is_folded = |message: &Message| message.role == Role::System && role == "user";
        let sources: Option<Vec<_>> = run
            .iter()
            .map(|message| message.source.as_deref().filter(|_| !is_folded(message)))
            .collect();
        match sources {
            Some(sources) => written.extend(sources.into_iter().map(std::borrow::Cow::from)),
            None => written.extend(joined(role, run).map(Into::into)),
        }
    }
    array(written)
}

/// One message for a `run` of them. Results come first, as the API demands.
fn joined(role: &str, run: &[Message]) -> Option<String> {
    let (mut fields, mut results, mut blocks) = (ObjectWriter::new(), Vec::new(), Vec::new());
    for message in run {
        let is_system = message.role == Role::System;
        blocks.extend(is_system.then(|| system_text(message, role == "user")).flatten());
        for part in &message.parts {
            match &part.kind {
                Kind::Fields if fields.is_empty() && !(is_system && role == "user") => {
                    fields = fields.members(&members(&part.json), &[])
                }
                Kind::Fields => {}
                Kind::Text(text) if is_system || text.is_empty() => {}
                Kind::Text(text) if part.json.is_empty() => {
                    blocks.push(Dialect::Messages.text_block(text))
                }
                Kind::Call(call) => {
                    blocks.push(call_block(part, call, valid_arguments(&call.arguments)))
                }
                Kind::Outcome(_) if !part.json.is_empty() => results.push(part.json.clone()),
                Kind::Outcome(outcome) => {
                    results.push(result_block(outcome));
                    // Whether a result may hold more than its references is not documented.
                    blocks.extend(
                        Dialect::Messages.blocks(outcome).filter(|_| !outcome.loads.is_empty()),
                    );
                }
                Kind::Added(tools) => {
                    blocks.extend(tools.iter().map(|tool| change("tool_addition", tool)))
                }
                Kind::Removed(tools) => {
                    blocks.extend(tools.iter().map(|tool| change("tool_removal", tool)))
                }
                _ => blocks.push(part.json.clone()),
            }
        }
    }
    results.append(&mut blocks);
    let message = ObjectWriter::new().string("role", role).raw("content", array(&results));
    (!results.is_empty()).then(|| message.members(&members(&fields.finish()), &[]).finish())
}

/// One block whether the client sent a string or blocks, since Claude Code does both in turn.
fn system_text(message: &Message, is_folded: bool) -> Option<String> {
    let texts = message.parts.iter().filter_map(|part| {
        if let Kind::Text(text) = &part.kind { Some(text.trim_end()) } else { None }
    });
    let text =
        Some(texts.collect::<Vec<_>>().join("\n\n")).filter(|text| !text.trim().is_empty())?;
    let text = if is_folded && !text.starts_with("<system-reminder>") {
        format!("<system-reminder>\n{text}\n</system-reminder>")
    } else {
        text
    };
    let marker = message.parts.iter().rev().find_map(|part| marker(&part.json));
    Some(
        ObjectWriter::reopen(Dialect::Messages.text_block(&text))
            .optional("cache_control", marker)
            .finish(),
    )
}

fn change(kind: &str, tool: &Target) -> String {
    let reference = ObjectWriter::new().string("type", "tool_reference").string("name", &tool.name);
    ObjectWriter::new().string("type", kind).raw("tool", reference.finish()).finish()
}

fn references(outcome: &Outcome) -> String {
    array(outcome.loads.iter().map(|tool| {
        ObjectWriter::new()
            .string("type", "tool_reference")
            .string("tool_name", &tool.name)
            .finish()
    }))
}

/// `call` with this `input`, in the block that its style has.
pub(super) fn call_block(part: &Part, call: &Call, input: &str) -> String {
    let (kind, prefix) = match call.style {
        Style::HostedSearch => ("server_tool_use", SEARCH_ID),
        Style::Connector => ("mcp_tool_use", CONNECTOR_ID),
        _ => ("tool_use", ""),
    };
    let server = (call.style == Style::Connector).then(|| quote(&call.tool.group));
    replaced(
        &members(&part.json),
        &[
            ("type", Some(&quote(kind))),
            ("id", Some(&quote(&format!("{prefix}{}", call.id)))),
            ("name", Some(&quote(&call.tool.name))),
            ("server_name", server.as_deref()),
            ("input", Some(input)),
        ],
    )
}

/// `outcome` in the block that its style has.
pub(super) fn result_block(outcome: &Outcome) -> String {
    let start = |kind, prefix| {
        ObjectWriter::new()
            .string("type", kind)
            .string("tool_use_id", &format!("{prefix}{}", outcome.id))
    };
    let block = match outcome.style {
        Style::HostedSearch => {
            let content = match &outcome.error_code {
                Some(code) => ObjectWriter::new()
                    .string("type", "tool_search_tool_result_error")
                    .string("error_code", code)
                    .string("error_message", &outcome.text),
                None => ObjectWriter::new()
                    .string("type", "tool_search_tool_search_result")
                    .raw("tool_references", references(outcome)),
            };
            start("tool_search_tool_result", SEARCH_ID).raw("content", content.finish())
        }
        Style::Connector => start("mcp_tool_result", CONNECTOR_ID)
            .raw("is_error", outcome.is_error.to_string())
            .raw("content", array(Dialect::Messages.blocks(outcome))),
        _ => {
            let content = if outcome.loads.is_empty() {
                Dialect::Messages.content(outcome)
            } else {
                references(outcome)
            };
            start("tool_result", "")
                .raw("content", content)
                .optional("is_error", outcome.is_error.then_some("true"))
        }
    };
    block.members(&members(&outcome.members), &[]).finish()
}
