//! The pool of upstream MCP servers: started when needed, listed, cached and stopped.
//!
//! A [`Pool`] holds an [`Upstream`] for each enabled server and runs one supervising task for each.
//! An upstream's list comes from the disk cache or from the server itself. A [`Lease`] keeps its
//! process running for a call.
//!
//! ```
//! use toolscout_config::{Config, Environment};
//! use toolscout_servers::Pool;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
//! let text = r#"{"mcpServers": {"gone": {"command": "/no/such/server"}}}"#;
//! let config = Config::parse(&[("mcp.json".into(), text.into())], &Environment::default())?;
//! let cache = tempfile::tempdir()?;
//! let pool = Pool::start(config.into(), cache.path());
//! let failure = pool.servers()[0].lease().await.err().unwrap();
//! assert!(failure.contains("/no/such/server"));
//! pool.stop().await;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```

mod cache;
mod listing;
mod pool;
mod process;
mod signal;
mod supervisor;
mod upstream;
#[cfg(unix)]
mod warden;

pub use pool::Pool;
pub use upstream::{Lease, Status, Upstream};
