//! The entries of `tools`, and of the items that bring more.

use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw, array, quote};

use crate::dialect::{Listing, objects, string};
use crate::request::replaced;
use crate::toolset::Toolset;
use crate::{Declared, Failure, Group, Style, Target};

pub(super) const SEARCH: &str = "tool_search";
const SEARCH_TEXT: &str =
    "Find and load more tools. Say what you need, in a few words. Search here before giving up.\n";

pub(super) fn read_listed(listed: &str) -> Result<Vec<Declared>, Failure> {
    let tools = read("tools", Some(Raw::trusted(listed)))?;
    let has_search = tools.iter().any(|tool| tool.style.is_search());
    match tools.iter().find(|tool| tool.is_deferred && !has_search) {
        Some(tool) => Err(Failure::invalid(format!(
            "tools: {:?} has defer_loading, which needs a tool of type tool_search.",
            tool.name
        ))),
        None => Ok(tools),
    }
}

/// The tools in `list`, with those of each namespace in its place.
pub(super) fn read(key: &str, list: Option<Raw<'_>>) -> Result<Vec<Declared>, Failure> {
    let mut tools = Vec::new();
    for (json, members) in objects(key, list)? {
        if members.str("type").as_deref() != Some("namespace") {
            tools.push(read_one(json, &members));
            continue;
        }
        let name = members
            .str("name")
            .filter(|name| !name.is_empty())
            .ok_or_else(|| Failure::invalid(format!("{key}: a namespace needs a name.")))?;
        let group = Some(Arc::new(Group {
            name: name.to_string(),
            description: string(&members, "description"),
        }));
        let inner =
            objects(&format!("{key}: the tools of the namespace {name:?}"), members.get("tools"))?;
        tools.extend(
            inner.iter().map(|(json, members)| Declared {
                group: group.clone(),
                ..read_one(*json, members)
            }),
        );
    }
    Ok(tools)
}

fn read_one(json: Raw<'_>, members: &Object<'_>) -> Declared {
    let tool = Declared {
        is_deferred: members.bool("defer_loading") == Some(true),
        ..Declared::read(json, members, "parameters")
    };
    let or_ours =
        |own: &String, ours: &str| if own.is_empty() { ours.to_owned() } else { own.clone() };
    match string(members, "type").as_str() {
        "function" => tool,
        "custom" => Declared { style: Style::Freeform, schema: freeform_schema(members), ..tool },
        SEARCH => Declared {
            style: if members.str("execution").as_deref() == Some("client") {
                Style::ClientSearch
            } else {
                Style::HostedSearch
            },
            name: SEARCH.into(),
            description: or_ours(&tool.description, SEARCH_TEXT),
            schema: or_ours(&tool.schema, &Declared::search_schema("query")),
            ..tool
        },
        _ => Declared { style: Style::Opaque, ..tool },
    }
}

/// A plain backend cannot enforce a custom tool's grammar, so the model is shown it.
fn freeform_schema(tool: &Object<'_>) -> String {
    let format = tool.object("format").unwrap_or_default();
    let grammar = format.str("definition").map(|grammar| {
        format!(" It must follow this {} grammar:\n{grammar}", string(&format, "syntax"))
    });
    let input = ObjectWriter::new().string("type", "string").string(
        "description",
        &format!("The tool's whole input, as plain text.{}", grammar.unwrap_or_default()),
    );
    format!(
        r#"{{"type":"object","properties":{{"input":{}}},"required":["input"]}}"#,
        input.finish()
    )
}

pub(super) fn write(tool: &Declared, listing: Listing<'_>) -> String {
    let members = tool.members();
    let name = quote(listing.name);
    match tool.style {
        Style::Function | Style::Opaque if members.get("type").is_some() => {
            match (members.get("defer_loading"), &tool.group) {
                (None, None) => tool.json.clone(),
                (_, None) => replaced(&members, &[("defer_loading", None)]),
                _ => replaced(&members, &[("defer_loading", None), ("name", Some(&name))]),
            }
        }
        _ => ObjectWriter::new()
            .string("type", "function")
            .raw("name", name)
            .string("description", tool.description.trim_end())
            .raw("parameters", tool.schema())
            .raw("strict", "false")
            .finish(),
    }
}

/// `targets` as the client declared them, each namespace where its first tool stands.
pub(super) fn write_found(targets: &[Target], toolset: &Toolset) -> String {
    let mut groups = Vec::<(Option<&Arc<Group>>, Vec<&str>)>::new();
    for tool in targets.iter().filter_map(|target| toolset.find(target)).map(|tool| &tool.declared)
    {
        match groups.iter_mut().find(|(group, _)| group.is_some() && *group == tool.group.as_ref())
        {
            Some((_, tools)) => tools.push(&tool.json),
            None => groups.push((tool.group.as_ref(), vec![&tool.json])),
        }
    }
    array(groups.into_iter().map(|(group, tools)| {
        match group {
            Some(group) => ObjectWriter::new()
                .string("type", "namespace")
                .string("name", &group.name)
                .string("description", &group.description)
                .raw("tools", array(tools))
                .finish(),
            None => tools.concat(),
        }
    }))
}

/// The tool that an entry of `tool_choice` names, if it is one that becomes a function.
fn choice_target(choice: &Object<'_>) -> Option<Target> {
    match string(choice, "type").as_str() {
        "function" | "custom" => {
            Some(Target { group: string(choice, "namespace"), name: string(choice, "name") })
        }
        "namespace" => Some(Target { group: string(choice, "name"), name: String::new() }),
        SEARCH => Some(Target::named(SEARCH)),
        _ => None,
    }
}

pub(super) fn chosen(choice: &Object<'_>) -> Vec<Target> {
    let allowed = choice.array("tools").into_iter().flatten().filter_map(Raw::as_object);
    allowed.chain([choice.clone()]).filter_map(|entry| choice_target(&entry)).collect()
}

pub(super) fn write_choice(choice: Raw<'_>, toolset: &Toolset) -> String {
    let functions = |entry: Raw<'_>| {
        let tools = entry
            .as_object()
            .and_then(|entry| choice_target(&entry))
            .map(|target| toolset.find_all(&target))
            .unwrap_or_default();
        let function = |name: &str| {
            ObjectWriter::new().string("type", "function").string("name", name).finish()
        };
        if tools.is_empty() {
            vec![entry.to_string()]
        } else {
            tools.iter().map(|tool| function(&tool.name)).collect()
        }
    };
    let members = choice.as_object().unwrap_or_default();
    match members.array("tools") {
        Some(allowed) => {
            replaced(&members, &[("tools", Some(&array(allowed.into_iter().flat_map(functions))))])
        }
        None => functions(choice).swap_remove(0),
    }
}
