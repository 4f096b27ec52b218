//! The limits that a client's file puts on one server's tools.

mod clients;

use std::collections::BTreeSet;

use toolscout_search::names;
use wildmatch::WildMatch;

use self::clients::{codex_approvals, gemini_exclusions, opencode_rules, zed_profile, zed_rules};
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
    /// Gemini CLI's globs over any tool, which is `tool`, `server__tool` or `mcp_server_tool`.
    Spelled(WildMatch),
}

impl Tools {
    fn include(&self, name: ToolName<'_>, permission: Permission) -> bool {
        let ToolName { server, tool, .. } = name;
        match self {
            Self::All => true,
            // A slip of the shift key must not let a tool through.
            Self::Named(own) if permission != Permission::Allow => own.eq_ignore_ascii_case(tool),
            Self::Named(own) => own == tool,
            Self::Like(glob) => glob.matches(&names::cleaned(&format!("{server}_{tool}"))),
            Self::Spelled(glob) => {
                [tool.into(), names::joined(server, tool), format!("mcp_{server}_{tool}")]
                    .iter()
                    .any(|it| glob.matches(&it.to_lowercase()))
            }
        }
    }
}

impl ToolFilter {
    /// `None` if the file sets no limit on `server`.
    pub fn read(root: Node<'_>, server: Node<'_>, format: Format) -> Result<Option<Self>, Error> {
        let mut layers = Vec::new();
        for member in server.members()? {
            match member.key {
                "includeTools" | "enabled_tools" | "enabledTools" => {
                    layers.push(only(member.strings()?))
                }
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
        match format {
            Format::Codex => layers.push(codex_approvals(server)?),
            Format::Gemini => layers.push(gemini_exclusions(root)?),
            Format::OpenCode => layers.push(opencode_rules(root)?),
            Format::Zed => {
                layers.extend([zed_profile(root, server.key)?, zed_rules(root, server.key)?]);
            }
            _ => {}
        }
        layers.retain(|layer| !layer.is_empty());
        Ok((!layers.is_empty()).then_some(Self(layers)))
    }

    pub fn of(&self, name: ToolName<'_>) -> Permission {
        let matches = |(tools, permission): &&(Tools, Permission)| tools.include(name, *permission);
        let decisions = self.0.iter().filter_map(|layer| layer.iter().rfind(matches));
        decisions.map(|(_, permission)| *permission).min().unwrap_or_default()
    }

    /// The names that it gives and that none of its server's `tools` has.
    pub fn unmatched(&self, tools: &[ToolName<'_>]) -> BTreeSet<&str> {
        let names = self.0.iter().flatten().filter_map(|(own, permission)| match own {
            Tools::Named(name) if !tools.iter().any(|&it| own.include(it, *permission)) => {
                Some(name.as_str())
            }
            _ => None,
        });
        names.collect()
    }
}

fn named(tools: Vec<&str>, permission: Permission) -> impl Iterator<Item = (Tools, Permission)> {
    tools.into_iter().map(move |tool| (Tools::Named(bare(tool).into()), permission))
}

/// Gemini CLI allows `name(arguments)`, and looks at the name alone.
fn bare(tool: &str) -> &str {
    tool.split('(').next().unwrap_or(tool).trim()
}

fn only(tools: Vec<&str>) -> Layer {
    [(Tools::All, Permission::Deny)].into_iter().chain(named(tools, Permission::Allow)).collect()
}
