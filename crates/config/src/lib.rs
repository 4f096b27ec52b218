//! toolscout's config files and environment, read into checked values.
//!
//! [`Config::load`] reads `.mcp.json`-style files into [`ServerConfig`]s, with their variables
//! expanded, and [`Settings`], which hold the [`Permissions`]. The process [`Environment`] is passed
//! in, and [`Folders`] says where toolscout keeps its own files. Each client's own format is read
//! too, and a [`ConfigFile`] edits any of them without disturbing the rest of the file.
//!
//! ```
//! use toolscout_config::{Config, Environment, Transport};
//!
//! let text = r#"{"mcpServers": {"time": {"command": "${RUNNER:-uvx}", "args": ["mcp-server-time"]}}}"#;
//! let config = Config::parse(&[("mcp.json".into(), text.into())], &Environment::default())?;
//! assert!(matches!(&config.servers[0].transport, Ok(Transport::Stdio(it)) if it.command == "uvx"));
//! # Ok::<(), toolscout_config::Error>(())
//! ```

mod config;
mod definition;
mod document;
mod edit;
mod env_file;
mod environment;
mod error;
mod filter;
mod folders;
mod format;
mod gateway;
mod http;
mod limits;
mod permissions;
mod rule;
mod secrets;
mod server;
mod settings;
mod startup;
mod surrogates;
mod text;
mod transport;
mod tree;
mod variables;

pub use config::Config;
pub use edit::ConfigFile;
pub use environment::Environment;
pub use error::Error;
pub use folders::{Folders, project_of, repository_of};
pub use gateway::gateway_configs;
pub use http::{HttpSettings, MIN_TOKEN_BYTES};
pub use limits::Limits;
pub use permissions::{Permission, Permissions, ToolName};
pub use secrets::Secrets;
pub use server::ServerConfig;
pub use settings::{DEFAULT_MODEL, Settings};
pub use startup::Startup;
pub use text::{plain_json, read_text, read_text_lossy};
pub use transport::{Launch, OAuth, Remote, Transport};
