use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, ready};

use tokio::sync::oneshot;
use toolscout_json::{Object, ObjectWriter, Outline, Raw, quote};

use super::CLIENT_CAPABILITIES;
use crate::{Era, Message, Outbox, RpcError, era, message};

/// Takes the params of each progress notification for one request.
pub type ProgressSink = Arc<dyn Fn(&Object<'_>) + Send + Sync>;

type NotificationSink = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum RequestError {
    /// The server's own answer.
    #[error("{0}")]
    Rpc(RpcError),
    /// The server went away, for this reason.
    #[error("{0}")]
    Closed(String),
    #[error("its answer cannot be relayed: {0}")]
    Unreadable(String),
}

/// Requests to one server, matched with their answers. The transport empties the outbox and hands
/// each incoming line to [`receive`](Self::receive).
pub struct Connection {
    outbox: Outbox,
    pub(super) era: OnceLock<Era>,
    requests: Mutex<Requests>,
    on_notification: NotificationSink,
}

#[derive(Default)]
struct Requests {
    last_id: u64,
    waiting: HashMap<u64, Waiter>,
    closed: Option<String>,
}

struct Waiter {
    answer: oneshot::Sender<Result<String, RequestError>>,
    progress: Option<ProgressSink>,
}

impl Connection {
    /// `on_notification` gets the method of each notification that belongs to no request.
    pub fn new(
        outbox: Outbox,
        on_notification: impl Fn(&str) + Send + Sync + 'static,
    ) -> Arc<Self> {
        let on_notification = Box::new(on_notification);
        Arc::new(Self { outbox, era: OnceLock::new(), requests: Mutex::default(), on_notification })
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn request(self: &Arc<Self>, method: &str, params: ObjectWriter) -> Pending {
        self.relay(method, params, &Object::default(), None)
    }

    /// Sends a request on a caller's behalf. Its `meta` goes along, but for the keys that describe
    /// the hop between the caller and us.
    pub fn relay(
        self: &Arc<Self>,
        method: &str,
        params: ObjectWriter,
        meta: &Object<'_>,
        progress: Option<ProgressSink>,
    ) -> Pending {
        let own_keys = [
            era::PROTOCOL_VERSION,
            era::CLIENT_CAPABILITIES,
            era::CLIENT_INFO,
            era::PROGRESS_TOKEN,
        ];
        let mut meta = ObjectWriter::new().members(meta, &own_keys);
        if self.era.get() == Some(&Era::Modern) || method == "server/discover" {
            meta = meta
                .raw(era::PROTOCOL_VERSION, quote(era::MODERN_VERSION))
                .raw(era::CLIENT_CAPABILITIES, CLIENT_CAPABILITIES)
                .raw(era::CLIENT_INFO, era::IMPLEMENTATION);
        }
        let (answer, receiver) = oneshot::channel();
        let mut requests = self.requests();
        requests.last_id += 1;
        let id = requests.last_id;
        // Callers may pick the same token, so the request's id stands in for it.
        let meta = meta.optional(era::PROGRESS_TOKEN, progress.as_ref().map(|_| id.to_string()));
        match requests.closed.clone() {
            Some(reason) => drop(answer.send(Err(RequestError::Closed(reason)))),
            None => drop(requests.waiting.insert(id, Waiter { answer, progress })),
        }
        drop(requests);
        let params = params.optional("_meta", (!meta.is_empty()).then(|| meta.finish()));
        self.outbox.send(message::request(id, method, &params.finish()));
        let is_opening = self.era.get().is_none();
        Pending { connection: self.clone(), id, receiver, is_opening }
    }

    pub fn notify(&self, method: &str, params: &str) {
        self.outbox.send(message::notification(method, params));
    }

    /// Handles one line from the server. Returns `false` if it was no message.
    pub fn receive(&self, line: &str) -> bool {
        match Message::parse(line) {
            Ok(Message::Response { id, outcome }) => self.answer(
                id,
                match outcome {
                    Ok(result) if result.is_object() => Ok(result.text().to_owned()),
                    Ok(_) => Err(RequestError::Unreadable("the result is no object".into())),
                    Err(error) => Err(RequestError::Rpc(error)),
                },
            ),
            Ok(Message::Notification { method, params }) if method == "notifications/progress" => {
                self.progress(&params.as_object().unwrap_or_default());
            }
            Ok(Message::Notification { method, .. }) => (self.on_notification)(&method),
            Ok(Message::Request { id, method, .. }) => {
                self.outbox.send_unless_congested(match &*method {
                    "ping" => message::result(id, "{}"),
                    other => message::error(id, &RpcError::method_not_found(other)),
                })
            }
            Err(error) => {
                return self.receive_unreadable(&Outline::of(line.as_bytes()), &error.message());
            }
        }
        true
    }

    /// Fails the request that an unreadable line answers, or it would wait for ever. Returns
    /// `false` if the line answers none.
    pub fn receive_unreadable(&self, outline: &Outline, why: &str) -> bool {
        let members = outline.members().unwrap_or_default();
        let is_response = members.get("jsonrpc").is_some() && members.get("method").is_none();
        let id = members.get("id").filter(|_| is_response);
        id.map(|id| self.answer(id, Err(RequestError::Unreadable(why.to_owned())))).is_some()
    }

    fn answer(&self, id: Raw<'_>, outcome: Result<String, RequestError>) {
        match own_id(id).and_then(|id| self.requests().waiting.remove(&id)) {
            Some(waiter) => drop(waiter.answer.send(outcome)),
            None => tracing::debug!("an answer came for a request that is no longer waiting"),
        }
    }

    fn progress(&self, params: &Object<'_>) {
        let id = params.get(era::PROGRESS_TOKEN).and_then(own_id);
        if let Some(sink) = id.and_then(|id| self.requests().waiting.get(&id)?.progress.clone()) {
            sink(params);
        }
    }

    /// Fails every request, now and later, with `reason`, and ends the outgoing stream.
    pub fn close(&self, reason: &str) {
        let mut requests = self.requests();
        requests.closed.get_or_insert_with(|| reason.to_owned());
        for (_, waiter) in requests.waiting.drain() {
            waiter.answer.send(Err(RequestError::Closed(reason.to_owned()))).ok();
        }
        self.outbox.close();
    }
}

/// Some servers hand a number back as a string.
fn own_id(id: Raw<'_>) -> Option<u64> {
    id.text().trim_matches('"').parse().ok()
}

/// A request's result, as JSON text. Dropping it before the answer cancels the request.
#[must_use]
pub struct Pending {
    connection: Arc<Connection>,
    id: u64,
    receiver: oneshot::Receiver<Result<String, RequestError>>,
    /// The protocol forbids cancelling a handshake.
    is_opening: bool,
}

impl Future for Pending {
    type Output = Result<String, RequestError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let answer = ready!(Pin::new(&mut self.receiver).poll(context));
        Poll::Ready(answer.unwrap_or_else(|_| Err(RequestError::Closed("it has stopped".into()))))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let was_waiting = self.connection.requests().waiting.remove(&self.id).is_some();
        if was_waiting && !self.is_opening {
            let params = ObjectWriter::new().raw("requestId", self.id.to_string());
            self.connection.notify("notifications/cancelled", &params.finish());
        }
    }
}
