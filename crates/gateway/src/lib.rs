//! The MCP server that puts three small tools in front of an engine's many.
//!
//! A [`Gateway`] holds what every client sees alike: the list of tools and the instructions.
//! [`Gateway::serve`] runs one client's session over a pair of byte streams, in whichever protocol
//! era the client speaks. [`serve_http`] runs a gateway for each caller that has [`Access`].
//!
//! ```
//! use toolscout_config::{Config, Environment, Folders};
//! use toolscout_engine::Engine;
//! use toolscout_gateway::Gateway;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
//! let engine = Engine::start(Config::parse(&[], &Environment::default())?, &Folders::under("home".as_ref()), vec![]);
//! let (input, mut output) = (br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#, Vec::new());
//! Gateway::new(engine).serve(&input[..], &mut output).await?;
//! assert_eq!(output, b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # }).unwrap();
//! ```

mod calls;
mod client;
mod dispatch;
mod edits;
mod exchange;
mod fixed_tools;
mod gateway;
mod held;
mod http;
mod listeners;
mod methods;
mod offers;
mod session;
mod tasks;

pub use fixed_tools::{FixedTexts, servers_instructions};
pub use gateway::Gateway;
pub use http::{Access, serve_http};
