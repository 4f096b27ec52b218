//! What the black-box tests and their fixture MCP server agree on.
//!
//! A test saves a [`Script`] in a [`Folder`] and configures `toolscout-fixture FOLDER` as a
//! server. Each of that server's tools performs the [`Step`]s in its `steps` argument, then answers
//! with an [`Echo`]. The folder records each start and each line received, so a test can wait for
//! an event instead of sleeping. Nothing here shares code with the product.
//!
//! The tests are in `tests/e2e`, one module per topic. They build `toolscout` themselves; set
//! `TOOLSCOUT_E2E_BINARY` to test another build.

mod folder;
mod script;
mod tiny_bert;

pub use folder::{Event, Folder};
pub use script::{Echo, Era, Script, Step, UnknownOpening};
pub use tiny_bert::TinyBert;

pub const LEGACY_VERSION: &str = "2025-11-25";
pub const MODERN_VERSION: &str = "2026-07-28";

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const UNSUPPORTED_VERSION: i64 = -32022;

/// How often to look again for something that another process will do.
pub const POLL_INTERVAL: std::time::Duration = std::time::Duration::from_millis(10);
