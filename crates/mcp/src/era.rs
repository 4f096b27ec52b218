//! The protocol's revisions, and the names that several crates use.

pub const MODERN_VERSION: &str = "2026-07-28";

/// Newest first.
pub const LEGACY_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub const PROGRESS_TOKEN: &str = "progressToken";
pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";

/// The `_meta` keys that describe one hop of a request, and so are not relayed.
pub const HOP_KEYS: [&str; 5] =
    [PROTOCOL_VERSION, CLIENT_CAPABILITIES, CLIENT_INFO, LOG_LEVEL, PROGRESS_TOKEN];

pub const LISTEN: &str = "subscriptions/listen";
pub const CANCELLED: &str = "notifications/cancelled";
pub const PROGRESS: &str = "notifications/progress";
pub const LOG_MESSAGE: &str = "notifications/message";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const PROMPTS_CHANGED: &str = "notifications/prompts/list_changed";
pub const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";
pub const RESOURCE_UPDATED: &str = "notifications/resources/updated";
pub const ROOTS_CHANGED: &str = "notifications/roots/list_changed";
pub const INPUT_REQUIRED: &str = "input_required";

/// Each list's capability, its key in a `subscriptions/listen` filter, and its notification.
pub const LIST_CHANGES: [(&str, &str, &str); 3] = [
    ("tools", "toolsListChanged", TOOLS_CHANGED),
    ("prompts", "promptsListChanged", PROMPTS_CHANGED),
    ("resources", "resourcesListChanged", RESOURCES_CHANGED),
];

/// Least severe first.
pub const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// The place of `level` in [`LOG_LEVELS`].
pub fn severity(level: &str) -> Option<usize> {
    LOG_LEVELS.iter().position(|known| *known == level)
}

/// What a client must have declared to be sent the request `method`.
pub fn capability_for(method: &str) -> Option<&'static str> {
    match method {
        "elicitation/create" => Some("elicitation"),
        "roots/list" => Some("roots"),
        "sampling/createMessage" => Some("sampling"),
        _ => None,
    }
}

/// Who we are, to clients and to servers.
pub const IMPLEMENTATION: &str =
    concat!(r#"{"name":"toolscout","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// A session that opens with `initialize`.
    Legacy,
    /// No session: each request says in `_meta` who sends it.
    Modern,
}

/// Every revision that we speak, as a JSON array.
pub fn supported_versions() -> String {
    toolscout_json::array(
        [MODERN_VERSION].iter().chain(&LEGACY_VERSIONS).map(|v| toolscout_json::quote(v)),
    )
}
