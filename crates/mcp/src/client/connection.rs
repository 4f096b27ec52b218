use std::collections::HashMap;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use tokio::sync::{oneshot, watch};
use tokio::task::AbortHandle;
use toolscout_json::{Object, ObjectWriter, quote};

use super::{Caller, Outbound, Owner, Purpose, Wire, relayable_capabilities};
use crate::{Era, RpcError, era, headers, message};

/// How long a server may take to notice that a request has been cancelled.
pub(super) const CANCELLING_TIME: Duration = Duration::from_secs(5);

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
    /// The request is known not to have run.
    #[error("{0}")]
    Refused(String),
    /// The same, and a new connection may well take it.
    #[error("it has forgotten our session")]
    SessionExpired,
    /// An HTTP status that came with no JSON-RPC error.
    #[error("it answered HTTP {0}{1}")]
    Status(u16, String),
}

/// Requests to one server, matched with their answers. The transport hands each incoming message
/// to [`receive`](Self::receive).
pub struct Connection {
    pub(super) wire: Box<dyn Wire>,
    pub(super) owner: Box<dyn Owner>,
    /// The era and revision, once the handshake has settled them.
    pub(super) protocol: OnceLock<(Era, String)>,
    requests: Mutex<Requests>,
    /// The server's own requests that a client has yet to answer, by id.
    pub(super) questions: watch::Sender<HashMap<String, AbortHandle>>,
    /// Whether it asked for roots when there was no client to ask.
    pub(super) lacks_roots: AtomicBool,
}

#[derive(Default)]
pub(super) struct Requests {
    last_id: u64,
    pub waiting: HashMap<u64, Waiter>,
    /// What every new request fails with.
    closed: Option<RequestError>,
    /// When each client last gave up a request, on which the server may still be working.
    pub abandoned: HashMap<u64, Instant>,
}

pub(super) struct Waiter {
    answer: oneshot::Sender<Result<String, RequestError>>,
    pub caller: Option<Arc<dyn Caller>>,
    /// A listener over HTTP, whose result means only that this replica is leaving.
    pub outlives_result: bool,
    /// Takes what a listener has been granted.
    pub grant: Option<oneshot::Sender<String>>,
}

/// What a request takes along from the client that it is sent for.
#[derive(Clone, Default)]
pub struct Behalf<'a> {
    pub caller: Option<Arc<dyn Caller>>,
    pub meta: Object<'a>,
    /// `Mcp-Param-*` headers, not yet encoded.
    pub mirrored: Vec<(String, Option<String>)>,
}

impl Connection {
    pub fn new(wire: impl Wire + 'static, owner: impl Owner + 'static) -> Arc<Self> {
        Arc::new(Self {
            wire: Box::new(wire),
            owner: Box::new(owner),
            protocol: OnceLock::new(),
            requests: Mutex::default(),
            questions: watch::Sender::default(),
            lacks_roots: AtomicBool::new(false),
        })
    }

    pub fn era(&self) -> Option<Era> {
        self.protocol.get().map(|(era, _)| *era)
    }

    /// Whether parts of a request are to be repeated in its HTTP headers.
    pub fn mirrors_headers(&self) -> bool {
        self.wire.wants_headers() && self.era() == Some(Era::Modern)
    }

    pub(super) fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn request(self: &Arc<Self>, method: &str, params: ObjectWriter) -> Pending {
        self.relay(method, params, &Behalf::default())
    }

    /// Sends a request for a client. Its `_meta` goes along, but for the keys that describe the hop
    /// between it and us.
    pub fn relay(
        self: &Arc<Self>,
        method: &str,
        params: ObjectWriter,
        behalf: &Behalf<'_>,
    ) -> Pending {
        let caller = behalf.caller.as_deref();
        let is_modern = self.era() == Some(Era::Modern) || method == "server/discover";
        let mut meta = ObjectWriter::new().members(&behalf.meta, &era::HOP_KEYS);
        if is_modern {
            let capabilities = match caller {
                Some(caller) if caller.era() == Era::Modern => caller.capabilities().to_owned(),
                Some(caller) => relayable_capabilities(caller.capabilities()),
                None => self.owner.capabilities().to_string(),
            };
            meta = meta
                .raw(era::PROTOCOL_VERSION, quote(era::MODERN_VERSION))
                .raw(era::CLIENT_CAPABILITIES, capabilities)
                .raw(era::CLIENT_INFO, era::IMPLEMENTATION)
                .optional(era::LOG_LEVEL, caller.and_then(Caller::log_level).map(quote));
        }
        let (answer, receiver) = oneshot::channel();
        let mut requests = self.requests();
        requests.last_id += 1;
        let id = requests.last_id;
        // Callers may pick the same token, so the request's id stands in for it.
        let token = caller.is_some_and(Caller::wants_progress).then(|| id.to_string());
        let meta = meta.optional(era::PROGRESS_TOKEN, token);
        let (grant, granted) = (method == era::LISTEN).then(oneshot::channel).unzip();
        let pending = Pending {
            connection: self.clone(),
            id,
            receiver,
            granted,
            is_opening: self.era().is_none(),
        };
        if let Some(error) = requests.closed.clone() {
            drop(requests);
            answer.send(Err(error)).ok();
            return pending;
        }
        let outlives_result = method == era::LISTEN && self.wire.wants_headers();
        requests
            .waiting
            .insert(id, Waiter { answer, caller: behalf.caller.clone(), outlives_result, grant });
        drop(requests);
        let params = params.optional("_meta", (!meta.is_empty()).then(|| meta.finish())).finish();
        let headers = match is_modern && self.wire.wants_headers() {
            true => modern_headers(method, &params, &behalf.mirrored),
            false => Vec::new(),
        };
        let purpose =
            if method == era::LISTEN { Purpose::Listen(id) } else { Purpose::Request(id) };
        self.wire.send(Outbound { text: message::request(id, method, &params), purpose, headers });
        pending
    }

    pub fn notify(&self, method: &str, params: &str) {
        self.send(message::notification(method, params), Purpose::Other);
    }

    pub(super) fn send(&self, text: String, purpose: Purpose) {
        self.wire.send(Outbound { text, purpose, headers: Vec::new() });
    }

    pub(super) fn settle(&self, id: u64, outcome: Result<String, RequestError>) {
        let mut requests = self.requests();
        if outcome.is_ok() && requests.waiting.get(&id).is_some_and(|it| it.outlives_result) {
            return;
        }
        let waiter = requests.waiting.remove(&id);
        drop(requests);
        waiter.map(|waiter| waiter.answer.send(outcome));
    }

    pub(super) fn is_waiting(&self, id: u64) -> bool {
        self.requests().waiting.contains_key(&id)
    }

    /// Turns new requests away. Those that have been sent keep waiting for their own outcome.
    pub(super) fn expire(&self) {
        self.requests().closed.get_or_insert(RequestError::SessionExpired);
    }

    pub(super) fn is_expiring(&self) -> bool {
        let requests = self.requests();
        matches!(requests.closed, Some(RequestError::SessionExpired))
            && !requests.waiting.is_empty()
    }

    /// Fails every request, now and later, with `reason`, and ends the outgoing stream.
    pub fn close(&self, reason: &str) {
        let mut requests = self.requests();
        requests.closed.get_or_insert_with(|| RequestError::Closed(reason.to_owned()));
        for (_, waiter) in requests.waiting.drain() {
            waiter.answer.send(Err(RequestError::Closed(reason.to_owned()))).ok();
        }
        drop(requests);
        self.questions.send_replace(HashMap::new()).values().for_each(AbortHandle::abort);
        self.wire.close();
    }
}

fn modern_headers(
    method: &str,
    params: &str,
    mirrored: &[(String, Option<String>)],
) -> Vec<(String, String)> {
    let name = headers::name_of(method, &Object::trusted(params));
    let own = [
        (headers::VERSION, Some(era::MODERN_VERSION)),
        (headers::METHOD, Some(method)),
        (headers::NAME, name.as_deref()),
    ];
    let all = own
        .into_iter()
        .chain(mirrored.iter().map(|(name, value)| (name.as_str(), value.as_deref())));
    all.filter_map(|(name, value)| Some((name.to_owned(), headers::encode(value?)))).collect()
}

/// A request's result, as JSON text. Dropping it before the answer cancels the request.
#[must_use]
pub struct Pending {
    connection: Arc<Connection>,
    id: u64,
    receiver: oneshot::Receiver<Result<String, RequestError>>,
    granted: Option<oneshot::Receiver<String>>,
    /// The protocol forbids cancelling a handshake.
    is_opening: bool,
}

impl Pending {
    /// Waits for a listener to be acknowledged. Returns the filter that the server has agreed to.
    pub async fn granted(&mut self) -> Result<String, RequestError> {
        if let Some(granted) = self.granted.take()
            && let Ok(filter) = granted.await
        {
            return Ok(filter);
        }
        self.await.map(|_| "{}".into())
    }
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
        let waiter = self.connection.requests().waiting.remove(&self.id);
        if let Some(waiter) = waiter.filter(|_| !self.is_opening) {
            if let Some(caller) = &waiter.caller {
                let abandoned = &mut self.connection.requests().abandoned;
                abandoned.retain(|_, time| time.elapsed() < CANCELLING_TIME);
                abandoned.insert(caller.client(), Instant::now());
            }
            let reason = waiter.caller.and_then(|caller| caller.cancel_reason());
            let params = ObjectWriter::new()
                .raw("requestId", self.id.to_string())
                .optional("reason", reason);
            self.connection.send(
                message::notification(era::CANCELLED, &params.finish()),
                Purpose::Cancel(self.id),
            );
        }
    }
}
