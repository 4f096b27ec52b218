//! toolscout's config files and environment, read into checked values.
//!
//! [`Config::load`] reads `.mcp.json`-style files into [`ServerConfig`]s, with their variables
//! expanded, and [`Settings`], which hold the [`Permissions`]. The process [`Environment`] is passed
//! in, and [`Folders`] says where toolscout keeps its own files.
//!
//! ```
//! use toolscout_config::{Config, Environment};
//!
//! let text = r#"{"mcpServers": {"time": {"command": "${RUNNER:-uvx}", "args": ["mcp-server-time"]}}}"#;
//! let config = Config::parse(&[("mcp.json".into(), text.into())], &Environment::default())?;
//! assert_eq!(config.servers[0].launch.as_ref().unwrap().command, "uvx");
//! # Ok::<(), toolscout_config::Error>(())
//! ```

mod config;
mod document;
mod environment;
mod error;
mod folders;
mod permissions;
mod secrets;
mod server;
mod settings;
mod startup;

pub use config::{Config, read_text};
pub use environment::Environment;
pub use error::Error;
pub use folders::Folders;
pub use permissions::{Permission, Permissions, ToolName};
pub use secrets::Secrets;
pub use server::{Launch, ServerConfig};
pub use settings::{DEFAULT_MODEL, Limits, Settings};
pub use startup::Startup;
