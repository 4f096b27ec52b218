//! The Model Context Protocol over raw JSON-RPC, in both [`Era`]s.
//!
//! [`Frames`] cuts a byte stream into lines, [`Message`] reads a line's envelope and leaves its
//! payload as text, and an [`Outbox`] queues lines for writing. A [`Connection`] is the client's
//! side of the protocol, on top of those or of an [`HttpLink`].
//!
//! ```
//! use toolscout_mcp::{Message, message};
//!
//! let Ok(Message::Request { id, method, .. }) = Message::parse(r#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#)
//! else { panic!() };
//! assert_eq!(method, "ping");
//! assert_eq!(message::result(id, "{}"), r#"{"jsonrpc":"2.0","id":7,"result":{}}"#);
//! ```

mod client;
pub mod era;
mod error;
mod frames;
pub mod headers;
pub mod message;
mod outbox;
pub mod stdio;

pub use client::{
    ALL_CAPABILITIES, Behalf, Caller, Connection, Credentials, Endpoint, Greeting, HttpLink,
    ListError, ListLimits, Outbound, Owner, Pending, Purpose, RequestError, Wire,
    relayable_capabilities,
};
pub use era::Era;
pub use error::RpcError;
pub use frames::{Frame, Frames};
pub use message::Message;
pub use outbox::{Outbox, Outgoing};
