//! What the model calls each tool, and which server it seems to belong to.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use toolscout_search::names;

use super::Known;
use super::built_ins::{ends_as, is_built_in};
use crate::{Declared, Failure, Style, Target};

/// A request with this many built-ins comes from a client that names MCP tools `server_tool`.
const BUILT_INS_OF_A_CLIENT: usize = 3;

/// Gives each tool a name of its own. A tool that is declared again late keeps its place.
pub(super) fn name_tools(mut declared: Vec<Declared>) -> Result<Vec<Known>, Failure> {
    // OpenAI's search has no name, so a function may have the one that we gave it.
    let is_nameless =
        |tool: &Declared| tool.style.is_search() && tool.members().get("name").is_none();
    if let Some(at) = declared.iter().position(is_nameless) {
        while declared.iter().any(|tool| tool.name == declared[at].name && !tool.style.is_search())
        {
            declared[at].name.push('_');
        }
    }
    let loose = || declared.iter().filter(|tool| tool.group.is_none());
    let mut taken: HashSet<String> = loose().map(|tool| tool.name.clone()).collect();
    let has_prefixes =
        loose().filter(|tool| is_built_in(&tool.name)).count() >= BUILT_INS_OF_A_CLIENT;
    let mut positions = HashMap::<Target, usize>::default();
    let mut tools = Vec::<Known>::with_capacity(declared.len());
    for tool in declared {
        let target = tool.target();
        // A provider's own tools may have no name.
        match positions.get(&target).filter(|_| !tool.name.is_empty()).map(|&at| &mut tools[at]) {
            Some(earlier) if tool.is_late => {
                if earlier.declared.is_late {
                    earlier.declared = tool;
                }
                continue;
            }
            Some(earlier) if tool.is_deferred || earlier.is_deferred || tool.group.is_some() => {
                return Err(Failure::invalid(format!(
                    "tools: Tool names must be unique, and {:?} is not.",
                    tool.name
                )));
            }
            // Whether two ordinary tools may share a name is for the backend to say.
            Some(earlier) => earlier.must_stay = true,
            None => {}
        }
        let mut name = flattened(&target, tool.style);
        if tool.group.is_some() && !taken.insert(name.clone()) {
            name = names::suffixed(&target.group, &target.name);
        }
        let must_stay = positions.contains_key(&target)
            || !matches!(tool.style, Style::Function | Style::Freeform | Style::Connector);
        positions.entry(target).or_insert(tools.len());
        let (server, bare_name) = owner(&tool, has_prefixes);
        let is_deferred = tool.is_deferred && !must_stay;
        tools.push(Known {
            name: name.into(),
            server,
            bare_name,
            is_deferred,
            must_stay,
            entry: None,
            declared: tool,
        });
    }
    Ok(tools)
}

/// One name for a tool in a group, as OpenAI's clients and Anthropic's connector join them.
pub(super) fn flattened(target: &Target, style: Style) -> String {
    let joined = match style {
        _ if target.group.is_empty() => return target.name.clone(),
        Style::Connector => format!("{}_{}", target.group, target.name),
        _ => names::joined(target.group.trim_end_matches('_'), &target.name),
    };
    if names::is_portable(&joined) { joined } else { names::suffixed(&target.group, &target.name) }
}

/// Ranking and the overview both do better when they know a tool's server.
fn owner(tool: &Declared, has_prefixes: bool) -> (String, String) {
    let name = tool.name.as_str();
    let split = match (&tool.group, name.strip_prefix(names::CLIENT_PREFIX)) {
        (Some(group), _) => {
            let server = group.name.strip_prefix(names::CLIENT_PREFIX).unwrap_or(&group.name);
            Some((server.trim_end_matches('_'), name))
        }
        (None, Some(rest)) => rest.split_once(names::SEPARATOR),
        (None, None) => name.split_once(names::SEPARATOR).or_else(|| {
            name.strip_prefix("mcp_").unwrap_or(name).split_once('_').filter(|_| has_prefixes)
        }),
    };
    let (server, bare_name) = split.filter(|(_, bare)| !bare.is_empty()).unwrap_or(("", name));
    (server.to_owned(), bare_name.to_owned())
}

/// A name for a tool of our own. The `usual` one gives way even to `mcp__gateway__usual`, since a
/// model would mix the two up.
pub(super) fn own_name(tools: &[Known], usual: &str, other: &str) -> Arc<str> {
    let is_free = |name: &String| {
        tools
            .iter()
            .all(|tool| *tool.name != **name && (tool.is_deferred || !ends_as(&tool.name, name)))
    };
    let numbered = (2..).map(|number| format!("{other}_{number}"));
    let mut candidates = [usual.to_owned(), other.to_owned()].into_iter().chain(numbered);
    candidates.find(is_free).unwrap_or_default().into()
}
