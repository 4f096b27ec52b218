//! The pool of upstream MCP servers: started when needed, listed, cached and stopped.
//!
//! A [`Pool`] holds an [`Upstream`] for each enabled server and runs one supervising task for each.
//! An upstream's list comes from the disk cache or from the server itself. A [`Lease`] keeps its
//! process running for a call.
//!
//! ```
//! use toolscout_config::{Config, Environment, Folders};
//! use toolscout_servers::Pool;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
//! let text = r#"{"mcpServers": {"gone": {"command": "/no/such/server"}}}"#;
//! let config = Config::parse(&[("mcp.json".into(), text.into())], &Environment::default())?;
//! let home = tempfile::tempdir()?;
//! let pool = Pool::start(config.into(), &Folders::under(home.path()));
//! let failure = pool.servers()[0].lease(None).await.err().unwrap();
//! assert!(failure.contains("/no/such/server"));
//! pool.stop().await;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```

mod audience;
mod cache;
mod credentials;
mod files;
mod lease;
mod link;
mod listing;
mod log;
mod pins;
mod pool;
mod process;
mod program;
mod signal;
mod subscription;
mod supervisor;
mod trust;
mod upstream;
#[cfg(unix)]
mod warden;

pub use audience::Audience;
pub use lease::Lease;
pub use log::Log;
pub use pins::{Change, Pins, Trust};
pub use pool::Pool;
pub use subscription::Subscription;
pub use upstream::{Status, Upstream};
