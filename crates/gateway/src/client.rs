//! What the gateway knows of one client: a stdio stream, an HTTP session, or one modern request.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio::sync::oneshot;
use toolscout_json::{Object, ObjectWriter};
use toolscout_mcp::{Era, Outbox, RpcError, era};

use crate::dispatch::Running;
use crate::listeners::{Listener, Watched};

pub(crate) struct Client {
    pub id: u64,
    /// Whether it is the gateway's only client for good.
    pub is_only: bool,
    /// The capabilities that it gave in `initialize`.
    pub session: OnceLock<Arc<str>>,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// Takes the messages that belong to no request.
    pub standing: Option<Outbox>,
    pub log_level: Option<&'static str>,
    /// By request id, as the client wrote it.
    pub running: HashMap<String, Running>,
    pub listeners: Vec<Listener>,
    /// A legacy client's subscriptions.
    pub watched: Vec<Watched>,
    /// Our requests that it has yet to answer.
    pub questions: HashMap<u64, oneshot::Sender<Result<String, RpcError>>>,
    pub last_number: u64,
}

impl Client {
    pub fn new(only_stream: Option<Outbox>) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: LAST_ID.fetch_add(1, Ordering::Relaxed),
            is_only: only_stream.is_some(),
            session: OnceLock::new(),
            state: Mutex::new(State { standing: only_stream, ..State::default() }),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The era that a request with this `meta` is in, and the capabilities that hold for it.
    pub fn era(&self, method: &str, meta: &Object<'_>) -> Result<(Era, Arc<str>), RpcError> {
        let session =
            self.session.get().cloned().or_else(|| (method == "ping").then(|| "{}".into()));
        let lacks = |key| {
            RpcError::invalid_params(&format!(
                "_meta needs {key}, unless the client has sent initialize"
            ))
        };
        match (meta.str(era::PROTOCOL_VERSION).as_deref(), session) {
            (Some(era::MODERN_VERSION), _) => {
                match meta.get(era::CLIENT_CAPABILITIES).filter(|all| all.is_object()) {
                    Some(capabilities) => Ok((Era::Modern, capabilities.text().into())),
                    None => Err(lacks(era::CLIENT_CAPABILITIES)),
                }
            }
            (Some(other), session)
                if session.is_none() || !era::LEGACY_VERSIONS.contains(&other) =>
            {
                Err(unsupported(other))
            }
            (_, Some(capabilities)) if method != "server/discover" => {
                Ok((Era::Legacy, capabilities))
            }
            _ => Err(lacks(era::PROTOCOL_VERSION)),
        }
    }
}

pub(crate) fn unsupported(version: &str) -> RpcError {
    let data = ObjectWriter::new()
        .raw("supported", era::supported_versions())
        .string("requested", version);
    RpcError::new(RpcError::UNSUPPORTED_VERSION, "unsupported protocol version")
        .with_data(&data.finish())
}
