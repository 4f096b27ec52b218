//! The entries of `tools`.

use toolscout_json::{Object, Raw, array, quote};

use crate::dialect::{Listing, marker, objects, string};
use crate::request::replaced;
use crate::{Declared, Failure, Style};

pub(crate) const REGEX_SEARCH: &str = "tool_search_tool_regex";
pub(super) const BM25_SEARCH: &str = "tool_search_tool_bm25";
const SEARCH_VERSION: &str = "_20251119";
pub(super) const MCP_TOOLSET: &str = "mcp_toolset";

const REGEX_TEXT: &str = "Find and load more tools. The pattern is a Python regular expression of at most 200 characters, \
    searched for in the tools' names, descriptions and arguments, ignoring case. Search here before giving up.";
const BM25_TEXT: &str =
    "Find and load more tools. Say what you need, in a few words. Search here before giving up.";

pub(super) fn read_all(listed: &str) -> Result<Vec<Declared>, Failure> {
    let (mut tools, mut entries, mut deferred) = (Vec::new(), 0, 0);
    for (json, members) in objects("tools", Some(Raw::trusted(listed)))? {
        let is_toolset = members.str("type").as_deref() == Some(MCP_TOOLSET);
        let settings = if is_toolset {
            members.object("default_config").filter(|_| members.given("configs").is_none())
        } else {
            Some(members.clone())
        };
        entries += 1;
        deferred += usize::from(
            settings.is_some_and(|settings| settings.bool("defer_loading") == Some(true)),
        );
        if !is_toolset {
            tools.push(read(json, &members)?);
        }
    }
    if entries > 0 && deferred == entries {
        return Err(Failure::invalid(
            "All tools have defer_loading set. At least one tool must be non-deferred.",
        ));
    }
    Ok(tools)
}

pub(super) fn read(json: Raw<'_>, members: &Object<'_>) -> Result<Declared, Failure> {
    let tool = Declared {
        is_deferred: members.bool("defer_loading") == Some(true),
        ..Declared::read(json, members, "input_schema")
    };
    let kind = string(members, "type");
    let invalid = |why: &str| {
        Err(Failure::invalid(format!(
            "tools: {:?} {why}.",
            if tool.name.is_empty() { &kind } else { &tool.name }
        )))
    };
    if tool.is_deferred && members.given("cache_control").is_some() {
        return invalid("cannot have both defer_loading and cache_control");
    }
    match kind.strip_suffix(SEARCH_VERSION).unwrap_or(&kind) {
        name @ (REGEX_SEARCH | BM25_SEARCH) if name != tool.name => {
            invalid(&format!("must have the name {name:?}"))
        }
        name @ (REGEX_SEARCH | BM25_SEARCH) => {
            let (text, input) =
                if name == REGEX_SEARCH { (REGEX_TEXT, "pattern") } else { (BM25_TEXT, "query") };
            Ok(Declared {
                style: Style::HostedSearch,
                description: text.into(),
                schema: Declared::search_schema(input),
                ..tool
            })
        }
        other if other.starts_with("tool_search_tool") => {
            invalid(&format!("has the type {other:?}, which toolscout does not know"))
        }
        "" | "custom" => {
            let examples = members.array("input_examples").into_iter().flatten();
            Ok(Declared { examples: examples.map(|example| example.to_string()).collect(), ..tool })
        }
        other if other.contains("toolset") && tool.is_deferred => {
            invalid("takes defer_loading in its configs only")
        }
        // Only the backend knows its schema, so it cannot be described to the model later.
        _ => Ok(Declared { style: Style::Opaque, ..tool }),
    }
}

pub(super) fn write(tool: &Declared, listing: Listing<'_>) -> String {
    let members = tool.members();
    let folds = listing.folds_examples && !tool.examples.is_empty();
    let is_clients = members.get("name").is_some() && tool.style != Style::HostedSearch
        || tool.style == Style::Opaque;
    let deferral = ("defer_loading", listing.is_deferred.then_some("true"));
    if is_clients && !folds && members.get(deferral.0).map(Raw::text) == deferral.1 {
        return tool.json.clone();
    }
    let description = match folds {
        true => quote(format!("{}\n{}", tool.description, tool.examples_text(listing.name)).trim()),
        false => quote(&tool.description),
    };
    let (name, examples) = (quote(listing.name), array(&tool.examples));
    let marker = marker(&tool.json).filter(|_| !listing.is_deferred);
    let mut changes = vec![deferral, ("cache_control", marker.as_deref())];
    if folds || !is_clients {
        let examples = Some(examples.as_str()).filter(|_| !folds && !tool.examples.is_empty());
        changes.splice(
            ..0,
            [
                ("name", Some(name.as_str())),
                ("description", Some(&description)),
                ("input_schema", Some(tool.schema())),
                ("input_examples", examples),
            ],
        );
    }
    replaced(&if is_clients { members } else { Object::default() }, &changes)
}
