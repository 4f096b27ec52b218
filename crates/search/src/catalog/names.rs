//! How a server's name and a tool's become one name that every client and model accepts.

pub const SEPARATOR: &str = "__";

/// What Claude Code and Codex put before `server__tool`.
pub const CLIENT_PREFIX: &str = "mcp__";

const MAX_LENGTH: usize = 64;
const SUFFIX_DIGITS: usize = 8;

/// A shortened name keeps at least this much of the server's, so that its owner can be told.
const MIN_SERVER_PART: usize = 16;

pub fn joined(server: &str, tool: &str) -> String {
    if server.is_empty() { tool.to_owned() } else { [server, SEPARATOR, tool].concat() }
}

pub fn is_portable(name: &str) -> bool {
    name.len() <= MAX_LENGTH
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().fold(true, |all, byte| all & is_allowed(byte.into()))
}

/// Whether MCP allows `name`, and it is none of the gateway's own.
pub fn may_stand_alone(name: &str) -> bool {
    name.len() <= 128
        && name.chars().all(|c| is_allowed(c) || c == '.' || c == '/')
        && ![crate::SEARCH_TOOLS, crate::CALL_READ_TOOL, crate::CALL_TOOL].contains(&name)
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// `name` with `_` for each character that a portable name may not have.
pub fn cleaned(name: &str) -> String {
    name.chars().map(|c| if is_allowed(c) { c } else { '_' }).collect()
}

/// A portable name whose suffix depends on nothing but `server` and `tool`.
pub fn suffixed(server: &str, tool: &str) -> String {
    let room = MAX_LENGTH - SUFFIX_DIGITS - 1;
    let tool_part = cleaned(tool);
    let mut server_part = cleaned(server);
    let server_room = room.saturating_sub(tool_part.len() + SEPARATOR.len());
    server_part.truncate(server_room.max(MIN_SERVER_PART));

    let mut name = joined(&server_part, &tool_part);
    if !is_portable(&name[..name.len().min(1)]) {
        name.insert(0, '_');
    }
    name.truncate(room);
    let hash = blake3::hash(format!("{}:{server}{tool}", server.len()).as_bytes()).to_hex();
    format!("{name}_{}", &hash[..SUFFIX_DIGITS])
}

/// Whether `name` could be the full name of one of `server`'s tools, whatever they turn out to be.
pub fn may_belong_to(name: &str, server: &str) -> bool {
    let clean = cleaned(server);
    let starts_as_server = |name: &str| match clean.get(..MIN_SERVER_PART) {
        Some(shortened) => name.starts_with(shortened),
        None => name.starts_with(&joined(&clean, "")),
    };
    [Some(name), name.strip_prefix(CLIENT_PREFIX)].into_iter().flatten().any(|name| {
        let name = cleaned(name);
        starts_as_server(&name) || name.strip_prefix('_').is_some_and(starts_as_server)
    })
}
