//! One server as its callers see it. Its supervisor does the starting and stopping.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use toolscout_config::ServerConfig;
use toolscout_mcp::Connection;
use toolscout_search::Server;

use crate::cache::Cache;
use crate::listing::Listing;
use crate::pool::Shared;

pub struct Upstream {
    pub(crate) config: Arc<ServerConfig>,
    pub(crate) shared: Arc<Shared>,
    /// `None` if the cache is off, or the server can never start.
    pub(crate) cache: Option<Cache>,
    state: Mutex<State>,
    /// Tells the supervisor to look at the state again.
    pub(crate) nudge: Notify,
}

pub(crate) struct State {
    pub phase: Phase,
    pub listing: Option<Listing>,
    pub list_due_since: Option<Instant>,
    /// The server has said that its tools changed, and has not been asked for them since.
    pub is_list_outdated: bool,
    /// Why the last start failed, until one succeeds.
    pub error: Option<String>,
    /// Someone waits for a start. The supervisor clears it when an attempt has ended.
    pub is_wanted: bool,
    pub leases: usize,
    /// How many requests for the lists besides tools are on their way.
    pub unfinished_lists: usize,
    /// When this process's last call ended, if it has had one.
    pub last_call: Option<Instant>,
}

#[derive(Clone)]
pub(crate) enum Phase {
    Stopped,
    Starting,
    Running { connection: Arc<Connection>, ended: CancellationToken },
    BackingOff { until: Instant },
}

/// A server at one moment.
#[derive(Clone, Debug)]
pub struct Status {
    /// Its tools and when it listed them, if it ever has.
    pub listed: Option<(Arc<Server>, SystemTime)>,
    pub error: Option<String>,
}

impl Upstream {
    pub(crate) fn new(config: &ServerConfig, shared: Arc<Shared>, cache: Option<Cache>) -> Self {
        let listing = cache.as_ref().and_then(|cache| cache.load(config));
        let error = config.transport.as_ref().err().cloned();
        let state = State {
            phase: Phase::Stopped,
            list_due_since: (listing.is_none() && error.is_none()).then(Instant::now),
            listing,
            is_list_outdated: false,
            error,
            is_wanted: false,
            leases: 0,
            unfinished_lists: 0,
            last_call: None,
        };
        Self {
            config: Arc::new(config.clone()),
            shared,
            cache,
            state: Mutex::new(state),
            nudge: Notify::new(),
        }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state and wakes whoever waits on the pool.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state());
        self.shared.changes.send_replace(());
        outcome
    }

    pub fn config(&self) -> &ServerConfig {
        &self.config
    }

    pub fn status(&self) -> Status {
        let state = self.state();
        Status {
            listed: state
                .listing
                .as_ref()
                .map(|listing| (listing.server.clone(), listing.listed_at)),
            error: state.error.clone(),
        }
    }

    /// Since when a list that is worth waiting for has been on its way.
    pub fn list_due_since(&self) -> Option<Instant> {
        self.state().list_due_since
    }

    /// Whether its prompts or resources are still on their way.
    pub fn has_unfinished_lists(&self) -> bool {
        self.state().unfinished_lists > 0
    }

    /// Whether its last start failed, in this process or another.
    pub fn has_failed_before(&self) -> bool {
        self.cache.as_ref().and_then(Cache::failed_at).is_some()
    }

    /// Tries a failed server again in the background, if its backoff has passed.
    pub fn retry(&self) {
        let mut state = self.state();
        if matches!(state.phase, Phase::BackingOff { until } if until <= Instant::now()) {
            state.is_wanted = true;
            self.nudge.notify_one();
        }
    }

    /// Starts the server if need be, and keeps it running with its list fresh from that start.
    /// Waits no longer than the start timeout. The error says why it is not running.
    pub async fn lease(&self) -> Result<Lease<'_>, String> {
        self.config.transport.as_ref()?;
        // Counted before the wait, so that a short idle timeout cannot stop the server first.
        let hold = Hold::new(self);
        if let Some(connection) = self.connection_or_ask(false) {
            return Ok(Lease { connection: connection?, hold });
        }
        let mut changes = self.shared.changes.subscribe();
        let started = async {
            loop {
                if let Some(connection) = self.connection_or_ask(true) {
                    return connection;
                }
                changes.changed().await.ok();
            }
        };
        let limit = self.shared.config.startup.start_timeout;
        let connection =
            timeout(limit, started).await.unwrap_or_else(|_| Err(self.shared.too_slow()))?;
        Ok(Lease { connection, hold })
    }

    /// `None` while a start is to come. A caller that `has_asked` gets the outcome of one attempt.
    fn connection_or_ask(&self, has_asked: bool) -> Option<Result<Arc<Connection>, String>> {
        let mut state = self.state();
        let is_settled = has_asked && !state.is_wanted;
        let failure = || {
            Some(Err(state
                .error
                .clone()
                .unwrap_or_else(|| "it stopped as soon as it had started".into())))
        };
        match &state.phase {
            Phase::Running { connection, ended } if is_settled || !ended.is_cancelled() => {
                Some(Ok(connection.clone()))
            }
            Phase::BackingOff { until } if *until > Instant::now() => failure(),
            _ if is_settled => failure(),
            _ => {
                state.is_wanted = true;
                self.nudge.notify_one();
                None
            }
        }
    }
}

/// Keeps a server running.
pub struct Lease<'a> {
    connection: Arc<Connection>,
    hold: Hold<'a>,
}

impl Lease<'_> {
    /// A server that has been called may hold state, so from now on only its idle timeout stops it.
    pub fn for_call(&mut self) -> &Arc<Connection> {
        self.hold.is_call = true;
        &self.connection
    }
}

struct Hold<'a> {
    upstream: &'a Upstream,
    is_call: bool,
}

impl<'a> Hold<'a> {
    fn new(upstream: &'a Upstream) -> Self {
        upstream.state().leases += 1;
        Self { upstream, is_call: false }
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut state = self.upstream.state();
        state.leases -= 1;
        if self.is_call {
            state.last_call = Some(Instant::now());
        }
        let may_stop = state.last_call.is_none() || self.upstream.config.idle_timeout.is_some();
        if may_stop && state.leases == 0 {
            self.upstream.nudge.notify_one();
        }
    }
}

/// Counts as an unfinished list until it is dropped.
pub(crate) struct Unfinished(Arc<Upstream>);

impl Unfinished {
    pub fn new(upstream: &Arc<Upstream>) -> Self {
        upstream.state().unfinished_lists += 1;
        Self(upstream.clone())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.update(|state| state.unfinished_lists -= 1);
        self.0.nudge.notify_one();
    }
}
