//! One server as its callers see it. Its supervisor does the starting and stopping.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::SystemTime;

use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use toolscout_config::{ServerConfig, Transport};
use toolscout_json::Object;
use toolscout_mcp::{ALL_CAPABILITIES, Caller, Connection};
use toolscout_oauth::Login;
use toolscout_search::Server;

use crate::cache::Cache;
use crate::listing::Listing;
use crate::pool::Shared;
use crate::{Audience, Log, Pins, Subscription, Trust};

pub struct Upstream {
    pub(crate) config: Arc<ServerConfig>,
    pub(crate) shared: Arc<Shared>,
    /// `None` if the cache is off, or the server can never start.
    pub(crate) cache: Option<Cache>,
    pub(crate) login: Option<Arc<Login>>,
    pub(crate) pins: Pins,
    pub(crate) log: Log,
    pub(crate) tenant: String,
    /// Cancelled when the config no longer has it.
    pub(crate) retired: CancellationToken,
    /// Cancelled when it has stopped for good.
    pub(crate) gone: CancellationToken,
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
    pub last_lease: u64,
    /// The clients that hold leases, oldest first.
    pub callers: BTreeMap<u64, Arc<dyn Caller>>,
    /// When the server started, or its last lease ended.
    pub last_use: Instant,
    /// Whether a tool has been called since the start.
    pub was_called: bool,
    pub trust: Arc<Trust>,
    /// What could not be written to its pins.
    pub unsaved: Trust,
    pub log_level: Option<&'static str>,
    pub audiences: Vec<Weak<dyn Audience>>,
    pub subscriptions: HashMap<String, Weak<Subscription>>,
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
    pub(crate) fn new(config: &ServerConfig, shared: Arc<Shared>, tenant: &str) -> Self {
        let login = match &config.transport {
            Ok(Transport::Remote(remote)) => Some(Arc::new(Login::new(
                &shared.folders.state,
                remote,
                &shared.config().environment,
            ))),
            _ => None,
        };
        let cache = Cache::new(&shared, config, tenant, login.clone());
        let listing = cache.as_ref().and_then(|cache| cache.load(config));
        let pins = Pins::new(&shared.folders.state, config);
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
            last_lease: 0,
            callers: BTreeMap::new(),
            last_use: Instant::now(),
            was_called: false,
            trust: pins.trust_with(&Trust::default()).into(),
            unsaved: Trust::default(),
            log_level: None,
            audiences: Vec::new(),
            subscriptions: HashMap::new(),
        };
        Self {
            config: Arc::new(config.clone()),
            pins,
            log: Log::new(&shared.folders.cache, config),
            tenant: tenant.into(),
            retired: CancellationToken::new(),
            gone: CancellationToken::new(),
            shared,
            cache,
            login,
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

    /// Stops it for good, once its calls in flight have ended.
    pub(crate) fn retire(&self) {
        self.retired.cancel();
        self.nudge.notify_one();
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

    /// Its connection, if it is running.
    pub fn connection(&self) -> Option<Arc<Connection>> {
        match &self.state().phase {
            Phase::Running { connection, .. } => Some(connection.clone()),
            _ => None,
        }
    }

    /// Whether it has declared a capability, or `None` if it has never been listed.
    pub fn offers(&self, capability: &str) -> Option<bool> {
        let all = self.capabilities()?;
        Some(Object::parse(&all).unwrap_or_default().given(capability).is_some())
    }

    /// What it has declared, as a JSON object.
    pub fn capabilities(&self) -> Option<Arc<str>> {
        Some(self.state().listing.as_ref()?.capabilities.clone())
    }

    /// Its `prompts`, `resources` or `resourceTemplates`, as a JSON array.
    pub fn other_list(&self, key: &str) -> Option<Arc<str>> {
        self.state().listing.as_ref()?.others.get(key).cloned()
    }

    /// Whether it might list more for this client than for the one that it was last listed for.
    pub fn was_listed_for_another(&self) -> bool {
        let is_other =
            |listed: &str| listed != ALL_CAPABILITIES && listed != &*self.shared.capabilities();
        self.state().listing.as_ref().is_some_and(|listing| is_other(&listing.listed_for))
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
