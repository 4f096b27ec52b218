//! Tool search for AI agents: keeps tool definitions out of a model's context until it asks.
//!
//! An [`Index`] takes [`Definition`]s and answers a query with ranked [`Results`].

#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod definition;
#[cfg(feature = "meaning")]
mod encoder;
mod error;
mod index;
mod results;

pub use definition::Definition;
#[cfg(feature = "meaning")]
pub use encoder::Encoder;
pub use error::Error;
pub use index::Index;
pub use results::{Hit, Match, Results, ToolInfo};
