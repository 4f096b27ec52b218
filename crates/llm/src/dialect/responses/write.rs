//! Items for a plain backend, and those that only a client is shown.

use std::borrow::Cow;

use toolscout_json::{ObjectWriter, Raw, array, quote};

use super::SEARCH_ID;
use super::tools::write_found;
use crate::dialect::{members, valid_arguments};
use crate::request::replaced;
use crate::toolset::Toolset;
use crate::{Call, Dialect, Kind, Message, Outcome, Part, Role, Style, Target};

pub(super) fn history(messages: &[Message], toolset: &Toolset) -> String {
    let mut items = Vec::<Cow<'_, str>>::new();
    for run in
        messages.chunk_by(|one, next| (one.role == Role::Model) == (next.role == Role::Model))
    {
        // Nothing may stand between the results of parallel calls.
        let mut after_results = Vec::<Cow<'_, str>>::new();
        for message in run {
            if let Some(source) = &message.source {
                items.push(source.into());
                continue;
            }
            for part in &message.parts {
                match &part.kind {
                    Kind::Call(call) if call.style != Style::Opaque => {
                        let arguments = if call.is_hidden {
                            valid_arguments(&call.arguments)
                        } else {
                            &call.arguments
                        };
                        items.push(function_call(part, call, arguments).into());
                    }
                    Kind::Outcome(outcome) => {
                        items.push(function_output(outcome).into());
                        after_results.extend(
                            (!outcome.loads.is_empty())
                                .then(|| additional_tools(&outcome.loads, toolset).into()),
                        );
                    }
                    Kind::Added(tools) => items.push(additional_tools(tools, toolset).into()),
                    Kind::Text(text) if part.json.is_empty() => {
                        let role = if message.role == Role::Model { "assistant" } else { "user" };
                        items.push(
                            ObjectWriter::new()
                                .string("type", "message")
                                .string("role", role)
                                .string("content", text)
                                .finish()
                                .into(),
                        );
                    }
                    Kind::Removed(_) | Kind::Fields => {}
                    _ => items.push(part.json.as_str().into()),
                }
            }
        }
        items.append(&mut after_results);
    }
    array(items)
}

fn function_call(part: &Part, call: &Call, arguments: &str) -> String {
    let mut own = members(&part.json);
    if own.str("type").as_deref() != Some("function_call") {
        // Backends tell an item's kind from its id.
        own.take("id", |id| id.as_str().filter(|id| !id.starts_with("fc")));
    }
    let namespace = Some(quote(&call.tool.group)).filter(|_| !call.tool.group.is_empty());
    replaced(
        &own,
        &[
            ("type", Some("\"function_call\"")),
            ("call_id", Some(&quote(&call.id))),
            ("name", Some(&quote(&call.tool.name))),
            ("namespace", namespace.as_deref()),
            ("arguments", Some(&quote(arguments))),
            ("execution", None),
            ("input", None),
        ],
    )
}

fn function_output(outcome: &Outcome) -> String {
    let names: Vec<_> = outcome.loads.iter().map(|tool| tool.name.as_str()).collect();
    let output = match names.is_empty() {
        true => Dialect::Responses.content(outcome),
        false => quote(format!("Loaded: {}\n{}", names.join(", "), outcome.text).trim_end()),
    };
    ObjectWriter::new()
        .string("type", "function_call_output")
        .string("call_id", &outcome.id)
        .raw("output", output)
        .finish()
}

fn additional_tools(targets: &[Target], toolset: &Toolset) -> String {
    let tools = targets
        .iter()
        .filter_map(|target| toolset.find(target))
        .map(|tool| toolset.definition(tool));
    ObjectWriter::new()
        .string("type", "additional_tools")
        .string("role", "developer")
        .raw("tools", array(tools))
        .finish()
}

/// `part` as the client's item.
pub(super) fn shown(part: &Part, toolset: &Toolset) -> String {
    let search = |kind: &str, id: String, call_id: Option<&str>| {
        let execution = if call_id.is_some() { "client" } else { "server" };
        ObjectWriter::new()
            .string("type", kind)
            .string("id", &id)
            .raw("call_id", call_id.map_or("null".into(), quote))
            .string("execution", execution)
            .string("status", "completed")
    };
    match &part.kind {
        Kind::Call(call) => match call.style {
            Style::Function => function_call(part, call, &call.arguments),
            Style::Freeform => {
                let item = function_call(part, call, "");
                let whole = quote(&call.arguments);
                let input = members(&call.arguments)
                    .get("input")
                    .filter(|input| input.is_string())
                    .map_or(whole.as_str(), Raw::text);
                replaced(
                    &members(&item),
                    &[
                        ("type", Some("\"custom_tool_call\"")),
                        ("arguments", None),
                        ("input", Some(input)),
                    ],
                )
            }
            Style::ClientSearch | Style::HostedSearch => {
                let call_id = Some(call.id.as_str()).filter(|_| call.style == Style::ClientSearch);
                search("tool_search_call", format!("{SEARCH_ID}{}", call.id), call_id)
                    .raw("arguments", valid_arguments(&call.arguments))
                    .finish()
            }
            Style::Connector | Style::Opaque => part.json.clone(),
        },
        Kind::Outcome(outcome) if outcome.style == Style::HostedSearch => {
            search("tool_search_output", format!("tso_{}", outcome.id), None)
                .raw("tools", write_found(&outcome.loads, toolset))
                .finish()
        }
        _ => part.json.clone(),
    }
}
