//! The client's side of the protocol, over any transport.

mod connection;
mod handshake;
mod list;

pub use connection::{Connection, Pending, ProgressSink, RequestError};
pub use handshake::Greeting;
pub use list::{ListError, ListLimits};

/// What we tell servers that we can do. Some list other tools for other capabilities.
pub const CLIENT_CAPABILITIES: &str = "{}";
