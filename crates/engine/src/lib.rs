//! A live toolbox: search and call over a pool of MCP servers, under the user's permissions.
//!
//! An [`Engine`] keeps an immutable index of whatever its servers have listed so far, and builds
//! the next one when that changes. [`Engine::search`] gives a [`Found`]; [`Engine::call`] takes a
//! [`Call`] to the server that owns the tool.
//!
//! ```
//! use toolscout_config::{Config, Environment, Folders};
//! use toolscout_engine::Engine;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
//! let tools = r#"[{"name": "get_weather", "description": "The forecast for a city"}]"#;
//! let fixed = toolscout_search::catalog_file::read(tools, |_, _| {})?;
//! let mut config = Config::parse(&[], &Environment::default())?;
//! config.settings.set_model("none");
//! let engine = Engine::start(config, &Folders::under("home".as_ref()), fixed);
//! assert!(engine.search("forecast", 5).await.answer().render().contains("get_weather"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```

mod call;
mod consent;
mod diagnosis;
mod engine;
mod forward;
mod in_process;
mod meaning;
mod offers;
mod reload;
mod resolve;
mod search;
mod waits;

pub use call::{Call, CallError, CallResult};
pub use consent::{Approval, Approver, Consent, Question};
pub use diagnosis::violations;
pub use engine::{Engine, Snapshot};
pub use in_process::{Boxed, Runner, Runners};
pub use meaning::Readiness;
pub use offers::{Offer, Route};
pub use search::{Found, off_thread};
pub use toolscout_encoder::Pace;
