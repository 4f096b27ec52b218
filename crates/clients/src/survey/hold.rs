//! A reason for some servers to stay with their client.

use fancy_regex::Regex;
use toolscout_config::{ServerConfig, Transport};
use toolscout_search::names;

use crate::Client;

pub(crate) struct Hold {
    pub servers: Servers,
    pub reason: String,
    /// Whether it is no reason for a server that has moved to go back.
    pub ends_with_move: bool,
}

/// Where a setting is unclear, these take in too many servers rather than too few.
pub(crate) enum Servers {
    Every,
    Remote,
    Named(String),
    /// Those whose name ends this id, after a `-` or a `.`.
    Ending(String),
    /// Those whose name is a word of this text.
    In(String),
    /// Those that have, or could come to have, a tool whose full name fits this glob.
    Like(String),
    /// The same, less those whose name the glob spells out.
    Around(String),
    /// Those with a tool whose full name this finds.
    Matching(Regex),
    /// Those with a tool of this bare name.
    Offering(String),
    /// Those with a tool that VS Code could have given this id.
    OfferingId(String),
    StartedBy(Vec<String>),
}

impl Servers {
    /// `tools` is empty until the server has listed them.
    pub fn include(&self, client: Client, server: &ServerConfig, tools: &[String]) -> bool {
        let prefix = client.tool_prefix(&server.name);
        match self {
            Self::Every => true,
            Self::Remote => matches!(server.transport, Ok(Transport::Remote(_))),
            Self::Named(name) => name.trim().eq_ignore_ascii_case(&server.name),
            Self::Ending(id) => id
                .strip_suffix(&server.name)
                .is_some_and(|start| start.is_empty() || start.ends_with(['-', '.'])),
            Self::In(text) => has_word(&text.to_lowercase(), &server.name.to_lowercase()),
            Self::Like(glob) => may_cover(glob, &prefix),
            Self::Around(glob) => {
                glob.contains(['*', '?']) && may_cover(glob, &prefix) && !glob.starts_with(&prefix)
            }
            Self::Matching(regex) => tools.iter().map(String::as_str).chain([""]).any(|tool| {
                regex.is_match(&format!("{prefix}{}", names::cleaned(tool))).unwrap_or(true)
            }),
            Self::Offering(tool) => tools.contains(tool),
            Self::OfferingId(id) => {
                tools.iter().any(|tool| may_be_id_of(id, &names::cleaned(tool)))
            }
            Self::StartedBy(words) => matches!(&server.transport, Ok(Transport::Stdio(launch))
                if words.iter().eq([&launch.command].into_iter().chain(&launch.args))),
        }
    }
}

/// Whether `glob` names the server whose tools start with `prefix`, or could match one of them.
pub(crate) fn may_cover(glob: &str, prefix: &str) -> bool {
    match glob.split_once(['*', '?']) {
        Some((start, _)) => start.starts_with(prefix) || prefix.starts_with(start),
        None => glob.starts_with(prefix) || glob == prefix.trim_end_matches('_'),
    }
}

/// A glob for each full tool name, or start of one, that a script or a list of tools spells out.
pub(crate) fn spelled_in(text: &str, marker: &str) -> Vec<String> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let globs = text.match_indices(marker).filter_map(|(at, _)| {
        let after = text[at..].trim_start_matches(is_name);
        let name = &text[at..text.len() - after.len()];
        // What is said of every MCP tool holds for the gateway's too.
        let is_all =
            name == marker && after.strip_prefix('*').is_some_and(|it| !it.starts_with(is_name));
        (!is_all).then(|| format!("{name}*"))
    });
    globs.collect()
}

/// VS Code puts a short form of whatever the server calls itself in front, and cuts the whole.
fn may_be_id_of(id: &str, tool: &str) -> bool {
    const MAX_PREFIX_BYTES: usize = 20;
    const MAX_ID_BYTES: usize = 64;
    let starts = id.match_indices('_').map(|(at, _)| at + 1).filter(|&at| at <= MAX_PREFIX_BYTES);
    let mut rests = starts.map(|at| &id[at..]);
    rests.any(|rest| rest == tool || (id.len() >= MAX_ID_BYTES && tool.starts_with(rest)))
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    })
}
