//! The protocol's revisions, and the `_meta` keys of the current one.

pub const MODERN_VERSION: &str = "2026-07-28";

/// Newest first.
pub const LEGACY_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub const PROGRESS_TOKEN: &str = "progressToken";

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
