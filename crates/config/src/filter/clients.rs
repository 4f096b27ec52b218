//! The limits that clients keep outside a server's own lists of tools.

use wildmatch::WildMatch;

use super::{Layer, Tools, bare};
use crate::document::Node;
use crate::{Error, Permission};

fn allowed_if(is_on: bool) -> Permission {
    if is_on { Permission::Allow } else { Permission::Deny }
}

fn members_at<'a>(node: Node<'a>, keys: &[&str]) -> Result<Vec<Node<'a>>, Error> {
    node.at(keys)?.map_or(Ok(Vec::new()), |node| node.members())
}

pub fn codex_approvals(server: Node<'_>) -> Result<Layer, Error> {
    let mut modes = vec![(Tools::All, server.at(&["default_tools_approval_mode"])?)];
    for tool in members_at(server, &["tools"])? {
        modes.push((Tools::Named(tool.key.into()), tool.at(&["approval_mode"])?));
    }
    let rule = |(tools, mode): (Tools, Option<Node<'_>>)| {
        Some(mode?.string().map(|mode| match mode {
            "prompt" => (tools, Permission::Ask),
            _ => (tools, Permission::Allow),
        }))
    };
    modes.into_iter().filter_map(rule).collect()
}

pub fn gemini_exclusions(root: Node<'_>) -> Result<Layer, Error> {
    let list = root.at(&["tools", "exclude"])?.or(root.at(&["excludeTools"])?);
    let globs = list.map_or(Ok(Vec::new()), |it| it.strings())?.into_iter();
    let globs = globs.map(|glob| WildMatch::new(&bare(glob).to_lowercase()));
    Ok(globs.map(|glob| (Tools::Spelled(glob), Permission::Deny)).collect())
}

pub fn opencode_rules(root: Node<'_>) -> Result<Layer, Error> {
    let like = |node: Node<'_>| Tools::Like(WildMatch::new(node.key));
    let mut layer = Layer::new();
    for switch in members_at(root, &["tools"])? {
        layer.push((like(switch), allowed_if(switch.bool()?)));
    }
    match root.at(&["permission"])? {
        Some(rules) if rules.is_object() => {
            for rule in rules.members()? {
                // An object tells arguments apart, and an MCP call has just the one pattern `*`.
                if let Some(node) = if rule.is_object() { rule.at(&["*"])? } else { Some(rule) } {
                    layer.push((like(rule), Permission::read(node)?));
                }
            }
        }
        Some(rule) => layer.push((Tools::All, Permission::read(rule)?)),
        None => {}
    }
    Ok(layer)
}

/// Zed switches tools on and off in the agent's profile.
pub fn zed_profile(root: Node<'_>, server: &str) -> Result<Layer, Error> {
    let name = root.at(&["agent", "default_profile"])?.map_or(Ok("write"), |it| it.string())?;
    let Some(profile) = root.at(&["agent", "profiles", name])? else { return Ok(Layer::new()) };
    // Only the built-in profile `write` has them all on unless it says otherwise.
    let all = profile.at(&["enable_all_context_servers"])?;
    let mut layer =
        vec![(Tools::All, allowed_if(all.map_or(Ok(name == "write"), |it| it.bool())?))];
    for switch in members_at(profile, &["context_servers", server, "tools"])? {
        layer.push((Tools::Named(switch.key.into()), allowed_if(switch.bool()?)));
    }
    Ok(layer)
}

/// Zed's permissions call a tool `mcp:server:tool`. It asks about the gateway's tools itself.
pub fn zed_rules(root: Node<'_>, server: &str) -> Result<Layer, Error> {
    let default = root.at(&["agent", "tool_permissions", "default"])?;
    let is_closed = default.map(|it| it.string()).transpose()? == Some("deny");
    let mut layer = Layer::from_iter(is_closed.then_some((Tools::All, Permission::Deny)));
    for rules in members_at(root, &["agent", "tool_permissions", "tools"])? {
        let tool = rules.key.strip_prefix(&format!("mcp:{server}:"));
        let Some((tool, mode)) = tool.zip(rules.at(&["default"])?) else { continue };
        let is_asked = mode.string()? == "confirm";
        let permission = if is_asked { Permission::Ask } else { Permission::read(mode)? };
        layer.push((Tools::Named(tool.into()), permission));
    }
    Ok(layer)
}
