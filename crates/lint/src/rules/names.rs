//! Names that clients drop or rewrite.

use std::collections::HashMap;

use toolscout_search::{Server, names};

use crate::subject::quoted;
use crate::{Findings, Rule, Subject};

/// Claude Code drops a tool whose name, with its own prefix, is longer.
const MAX_CHARS: usize = 128;
/// OpenAI's API takes no longer name, and Gemini CLI shortens one.
const PORTABLE_CHARS: usize = 64;

pub(super) fn check(server: &Server, tools: &[Subject], findings: &mut Findings<'_>) {
    let mut cleaned = HashMap::new();
    for tool in tools {
        let (name, clean) = (tool.name(), names::cleaned(tool.name()));
        let full = match server.name.as_str() {
            "" => name.chars().count(),
            server => names::CLIENT_PREFIX.len() + names::joined(server, name).chars().count(),
        };
        let with_prefix = if server.name.is_empty() { "" } else { " as mcp__server__tool" };
        let length = format!("its name has {full} characters{with_prefix}");
        let odd = name.chars().zip(clean.chars()).filter(|(given, kept)| given != kept);
        let odd = odd.map(|(given, _)| given).min_by_key(|&c| c == '.');
        let (rule, message) = match (cleaned.insert(clean, name), odd) {
            (Some(other), _) => (
                Rule::InvalidName,
                format!("once clients replace odd characters, it is the same as {}", quoted(other)),
            ),
            _ if full > MAX_CHARS => {
                (Rule::InvalidName, format!("{length}; Claude Code drops a tool past {MAX_CHARS}"))
            }
            (_, Some('.')) => (
                Rule::UnportableName,
                "model APIs take no dot in a name, so clients rewrite it".into(),
            ),
            (_, Some(c)) => (Rule::InvalidName, format!("MCP allows no {c:?} in a name")),
            _ if full > PORTABLE_CHARS => (
                Rule::UnportableName,
                format!("{length}; past {PORTABLE_CHARS}, some clients shorten or refuse it"),
            ),
            _ if !names::is_portable(name) => {
                (Rule::UnportableName, "Gemini takes no name that starts with a digit or -".into())
            }
            _ => continue,
        };
        findings.on(tool, rule, message);
    }
}
