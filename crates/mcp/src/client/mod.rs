//! The client's side of the protocol, over any transport.

mod connection;
mod handshake;
mod http;
mod incoming;
mod list;
mod peers;
mod rounds;

pub use connection::{Behalf, Connection, Pending, RequestError};
pub use handshake::Greeting;
pub use http::{Credentials, Endpoint, HttpLink};
pub use list::{ListError, ListLimits};
pub use peers::{Caller, Outbound, Owner, Purpose, Wire};
use toolscout_json::{Object, ObjectWriter};

/// All that we can relay to a client. Servers are told this while the real client is unknown, since
/// some list more tools for a client that can do more.
pub const ALL_CAPABILITIES: &str =
    r#"{"elicitation":{"form":{},"url":{}},"roots":{"listChanged":true},"sampling":{}}"#;

/// Those of a client's capabilities that we can relay in either era.
pub fn relayable_capabilities(capabilities: &str) -> String {
    let all = Object::parse(capabilities).unwrap_or_default();
    let add =
        |own: ObjectWriter, name| own.optional(name, all.given(name).map(|value| value.compact()));
    ["elicitation", "roots", "sampling"].into_iter().fold(ObjectWriter::new(), add).finish()
}
