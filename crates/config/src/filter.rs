//! The limits that a client's file puts on one server's tools.

use toolscout_search::names;
use wildmatch::WildMatch;

use crate::document::Node;
use crate::format::Format;
use crate::{Error, Permission, ToolName};

/// In each layer the last rule that matches decides, and the strictest layer wins.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ToolFilter(Vec<Layer>);

type Layer = Vec<(Tools, Permission)>;

#[derive(Clone, Debug, PartialEq)]
enum Tools {
    All,
    Named(String),
    /// OpenCode's globs over `server_tool`.
    Like(WildMatch),
}

impl ToolFilter {
    /// `None` if the file sets no limit on `server`.
    pub fn read(root: Node<'_>, server: Node<'_>, format: Format) -> Result<Option<Self>, Error> {
        let mut layers = Vec::new();
        for member in server.members()? {
            match member.key {
                "includeTools" | "enabled_tools" => layers.push(only(member.strings()?)),
                "excludeTools" | "disabled_tools" | "disabledTools" => {
                    layers.push(named(member.strings()?, Permission::Deny).collect());
                }
                // Copilot's list. Other clients put other things under this key.
                "tools" => {
                    layers.extend(member.strings().ok().filter(|it| !it.contains(&"*")).map(only))
                }
                _ => {}
            }
        }
        layers.push(match format {
            Format::Codex => codex_approvals(server)?,
            Format::Gemini => {
                let excluded = root.at(&["tools", "exclude"])?.or(root.at(&["excludeTools"])?);
                named(excluded.map_or(Ok(Vec::new()), |it| it.strings())?, Permission::Deny)
                    .collect()
            }
            Format::OpenCode => opencode_rules(root)?,
            Format::Zed => zed_profile(root, server.key)?,
            _ => Layer::new(),
        });
        layers.retain(|layer| !layer.is_empty());
        Ok((!layers.is_empty()).then_some(Self(layers)))
    }

    pub fn of(&self, name: ToolName<'_>) -> Permission {
        let matches = |(tools, permission): &&(Tools, Permission)| match tools {
            Tools::All => true,
            // A slip of the shift key must not let a tool through.
            Tools::Named(tool) if *permission != Permission::Allow => {
                tool.eq_ignore_ascii_case(name.tool)
            }
            Tools::Named(tool) => tool == name.tool,
            Tools::Like(glob) => {
                glob.matches(&names::cleaned(&format!("{}_{}", name.server, name.tool)))
            }
        };
        let decisions = self.0.iter().filter_map(|layer| layer.iter().rfind(matches));
        decisions.map(|(_, permission)| *permission).min().unwrap_or_default()
    }
}

fn named(tools: Vec<&str>, permission: Permission) -> impl Iterator<Item = (Tools, Permission)> {
    // Gemini CLI allows `name(arguments)`, and looks at the name alone.
    let name = |tool: &str| tool.split('(').next().unwrap_or(tool).trim().to_owned();
    tools.into_iter().map(move |tool| (Tools::Named(name(tool)), permission))
}

fn only(tools: Vec<&str>) -> Layer {
    [(Tools::All, Permission::Deny)].into_iter().chain(named(tools, Permission::Allow)).collect()
}

fn allowed_if(is_on: bool) -> Permission {
    if is_on { Permission::Allow } else { Permission::Deny }
}

fn members_at<'a>(node: Node<'a>, keys: &[&str]) -> Result<Vec<Node<'a>>, Error> {
    node.at(keys)?.map_or(Ok(Vec::new()), |node| node.members())
}

fn codex_approvals(server: Node<'_>) -> Result<Layer, Error> {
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

fn opencode_rules(root: Node<'_>) -> Result<Layer, Error> {
    let like = |node: Node<'_>| Tools::Like(WildMatch::new(node.key));
    let action = |node: Node<'_>| match node.string()? {
        "allow" => Ok(Permission::Allow),
        "ask" => Ok(Permission::Ask),
        "deny" => Ok(Permission::Deny),
        _ => Err(node.wrong_type("allow, ask or deny", r#""ask""#)),
    };
    let mut layer = Layer::new();
    for switch in members_at(root, &["tools"])? {
        layer.push((like(switch), allowed_if(switch.bool()?)));
    }
    match root.at(&["permission"])? {
        Some(rules) if rules.is_object() => {
            for rule in rules.members()? {
                // An object tells arguments apart, and an MCP call has just the one pattern `*`.
                if let Some(node) = if rule.is_object() { rule.at(&["*"])? } else { Some(rule) } {
                    layer.push((like(rule), action(node)?));
                }
            }
        }
        Some(rule) => layer.push((Tools::All, action(rule)?)),
        None => {}
    }
    Ok(layer)
}

/// Zed switches tools on and off in the agent's profile.
fn zed_profile(root: Node<'_>, server: &str) -> Result<Layer, Error> {
    let name = root.at(&["agent", "default_profile"])?.map_or(Ok("write"), |it| it.string())?;
    let Some(profile) = root.at(&["agent", "profiles", name])? else { return Ok(Layer::new()) };
    let mut layer = Layer::new();
    if let Some(all) = profile.at(&["enable_all_context_servers"])? {
        layer.push((Tools::All, allowed_if(all.bool()?)));
    }
    for switch in members_at(profile, &["context_servers", server, "tools"])? {
        layer.push((Tools::Named(switch.key.into()), allowed_if(switch.bool()?)));
    }
    Ok(layer)
}
