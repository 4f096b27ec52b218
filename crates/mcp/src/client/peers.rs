//! What a connection needs of its surroundings: a transport, and someone to tell and to ask.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use toolscout_json::Object;

use crate::{Era, Outbox, RpcError};

/// A client on whose behalf a request is sent, or that is known to be a server's only one.
pub trait Caller: Send + Sync {
    /// The same for every request of one client.
    fn client(&self) -> u64;
    fn era(&self) -> Era;
    /// What the client can do, as a JSON object.
    fn capabilities(&self) -> &str;
    fn wants_progress(&self) -> bool;
    /// The least severe level of log message that it wants.
    fn log_level(&self) -> Option<&'static str>;
    fn cancel_reason(&self) -> Option<String>;
    fn notify(&self, method: &str, params: &Object<'_>);
    /// Puts a server's request to the client. Dropping the future withdraws it.
    fn ask(&self, method: &str, params: &str) -> BoxFuture<'static, Result<String, RpcError>>;
}

/// Whoever opened a connection.
pub trait Owner: Send + Sync {
    /// A notification that belongs to no request.
    fn notified(&self, method: &str, params: &Object<'_>);
    /// The one client that can have caused what the server says now, if there is only one.
    fn sole_caller(&self) -> Option<Arc<dyn Caller>>;
    /// What we tell the server that its client can do, as a JSON object.
    fn capabilities(&self) -> Arc<str>;
}

/// A message on its way to a server.
pub struct Outbound {
    pub text: String,
    pub purpose: Purpose,
    /// Mirrored parts of it, for a transport that [wants them](Wire::wants_headers).
    pub headers: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Request(u64),
    /// A request that stays open to carry notifications.
    Listen(u64),
    Cancel(u64),
    /// The end of a legacy handshake, which nothing may overtake.
    Initialized,
    Other,
}

pub trait Wire: Send + Sync {
    /// Never waits.
    fn send(&self, message: Outbound);
    fn close(&self);
    fn wants_headers(&self) -> bool {
        false
    }
    /// Whether the server has stopped reading.
    fn is_congested(&self) -> bool {
        false
    }
}

impl Wire for Outbox {
    fn send(&self, message: Outbound) {
        Outbox::send(self, message.text);
    }

    fn close(&self) {
        Outbox::close(self);
    }

    fn is_congested(&self) -> bool {
        Outbox::is_congested(self)
    }
}
