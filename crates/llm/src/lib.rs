//! Tool search for any model backend, in the Messages, Responses and Chat Completions dialects.
//!
//! A [`Dialect`] reads a client's body into a [`Request`], whose [`Message`]s belong to no dialect.
//! A [`Bridge`] makes a [`Plan`] for it: relay it, send it rewritten, or run an [`Exchange`], which
//! asks a [`Backend`] as many times as the model searches and joins the replies into one.
//!
//! ```
//! use toolscout_config::{Config, Environment, Folders};
//! use toolscout_llm::{Bridge, Dialect, Load, Plan};
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
//! let config = Config::parse(&[], &Environment::default())?;
//! let bridge = Bridge::new(config, &Folders::under("home".as_ref()), Load::Wrap);
//! let body = r#"{"messages": [], "tools": [
//!     {"type": "tool_search_tool_bm25", "name": "tool_search_tool_bm25"},
//!     {"name": "refund", "input_schema": {"type": "object"}, "defer_loading": true}]}"#;
//! let request = Dialect::Messages.read(body)?;
//! let Plan::Run(exchange) = bridge.plan(request, b"caller").await? else { panic!() };
//! assert!(!exchange.first_body().contains("refund"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```

mod backend;
mod bridge;
mod connector;
mod conversation;
mod declared;
mod dialect;
mod estimate;
mod exchange;
mod failure;
mod history;
mod request;
mod toolset;

pub use backend::{Backend, Link};
pub use bridge::{Bridge, Plan};
pub use conversation::{Call, Kind, Message, Outcome, Part, Role, Style, Target};
pub use declared::{Declared, Group};
pub use dialect::{Dialect, Usage};
pub use estimate::estimate_input_tokens;
pub use exchange::{Done, Exchange, Sink};
pub use failure::{Failure, Refusal};
pub use request::Request;
pub use toolset::Load;
