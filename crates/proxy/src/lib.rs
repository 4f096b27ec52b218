//! The HTTP service that gives any model backend tool search.
//!
//! A [`Proxy`] admits callers by its [`Keys`], hands their requests to a
//! [`Bridge`](toolscout_llm::Bridge), and relays whatever needs no help.
//!
//! ```
//! use toolscout_config::{Config, Environment, Folders};
//! use toolscout_llm::{Backend, Bridge, Load};
//! use toolscout_proxy::{Keys, Proxy};
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
//! let config = Config::parse(&[], &Environment::default())?;
//! let backend = Backend::new("http://localhost:8000", config.settings.limits.message_bytes)?;
//! let bridge = Bridge::new(config, &Folders::under("home".as_ref()), Load::Wrap);
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! Proxy { bridge, backend, keys: Keys::default() }.serve(listener, async {}).await?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```

mod headers;
mod keys;
mod relay;
mod respond;
mod service;

pub use keys::{Keys, TOKEN_HEADER, TOKEN_PATH};
pub use service::Proxy;
