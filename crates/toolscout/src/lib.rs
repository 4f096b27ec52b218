//! Tool search for AI agents: keeps tool definitions out of a model's context until it asks.
//!
//! There are three levels, and each can be used alone:
//!
//! | Level | Feature | What it does |
//! |---|---|---|
//! | [`Index`] | none | Takes [`Definition`]s and ranks them for a query. Synchronous |
//! | [`Toolbox`] | `toolbox` | Searches and calls MCP servers and in-process [`Tool`]s, and serves them as one MCP server |
//! | [`query`], [`Agent`] | `agent` (default) | Runs a model with a toolbox until it is done, and streams [`Message`]s |
//!
//! With `default-features = false` the crate is the index alone, and needs no runtime, HTTP or
//! inference crate. The feature `meaning` adds an [`Encoder`] to it. All else runs on Tokio.
//!
//! ```no_run
//! # #[cfg(feature = "agent")]
//! # async fn example() -> Result<(), toolscout::Error> {
//! use toolscout::{Backend, Message, Options, query};
//!
//! let options = Options::new(Backend::new("http://localhost:8000", "qwen3"))
//!     .config_file(".mcp.json")
//!     .allowed_tools(["mcp__github__*"]);
//! let mut messages = query("Which of my issues are still open?", options);
//! while let Some(message) = messages.next().await {
//!     match message? {
//!         Message::ToolCall { name, .. } => eprintln!("calling {name}"),
//!         Message::Answer(answer) => println!("{}", answer.text),
//!         _ => {}
//!     }
//! }
//! # Ok(()) }
//! ```

#![deny(missing_docs)]
#![forbid(unsafe_code)]

#[cfg(feature = "agent")]
mod agent;
mod definition;
#[cfg(feature = "meaning")]
mod encoder;
mod error;
mod index;
mod results;
#[cfg(feature = "toolbox")]
mod toolbox;

#[cfg(feature = "agent")]
pub use agent::{
    Agent, Answer, Api, Backend, Conversation, Load, Message, Options, Permission,
    PermissionRequest, Query, Usage, query,
};
pub use definition::Definition;
#[cfg(feature = "meaning")]
pub use encoder::Encoder;
pub use error::Error;
pub use index::Index;
pub use results::{Hit, Match, Results, ToolInfo};
/// Derives the schemas of in-process tools. Your own dependency on `schemars` 1 does as well.
#[cfg(feature = "toolbox")]
pub use schemars;
#[cfg(feature = "toolbox")]
pub use toolbox::{McpServer, Outage, Output, Tool, ToolError, Toolbox, ToolboxBuilder};
