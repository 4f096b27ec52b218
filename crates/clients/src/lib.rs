//! The MCP clients on a user's machine.
//!
//! A [`Client`] knows where on a [`Machine`] it keeps its settings, and each [`Place`] in them that
//! holds servers. [`setup`] moves those behind the gateway, and back.
//!
//! ```
//! use toolscout_clients::{Client, Machine, Scope};
//! use toolscout_config::Environment;
//!
//! let home = tempfile::tempdir()?;
//! std::fs::write(home.path().join("config.toml"), "mcp_servers.time.command = 'uvx'")?;
//! let variables = ["HOME", "USERPROFILE", "CODEX_HOME", "TOOLSCOUT_SYSTEM_ROOT"];
//! let machine = Machine::new(Environment::from_iter(variables.map(|it| (it, home.path()))))?;
//! let place = &Client::Codex.places(&machine)[0];
//! assert_eq!((place.scope, place.entries()?[0].name.as_str()), (Scope::User, "time"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
pub mod current_rules;
mod files;
mod machine;
mod place;
pub mod setup;
mod survey;

pub use client::Client;
pub use machine::Machine;
pub use place::{Entry, Place, Scope};
