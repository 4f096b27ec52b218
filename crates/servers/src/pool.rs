use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use toolscout_config::{Config, Folders, ServerConfig};
use toolscout_mcp::{ALL_CAPABILITIES, relayable_capabilities};

use crate::supervisor::supervise;
use crate::{Audience, Upstream};

/// Every enabled server of one config, for one tenant.
pub struct Pool {
    servers: Vec<Arc<Upstream>>,
    positions: HashMap<String, usize>,
    shared: Arc<Shared>,
    /// Empty for the first pool.
    tenant: String,
    audience: Arc<OnceLock<Weak<dyn Audience>>>,
    /// The first pool stops them all when it is dropped.
    _stop: Option<DropGuard>,
}

/// What a pool has in common with those made from it.
pub(crate) struct Shared {
    config: Mutex<Arc<Config>>,
    pub folders: Folders,
    pub working_folder: PathBuf,
    client_capabilities: OnceLock<Arc<str>>,
    supervisors: TaskTracker,
    /// Bounds the starts that no caller waits for.
    pub starts: Arc<Semaphore>,
    /// Signals every change of any server's state.
    pub changes: watch::Sender<()>,
    pub list_version: AtomicU64,
    pub stopping: CancellationToken,
}

impl Shared {
    pub fn config(&self) -> Arc<Config> {
        self.config.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn capabilities(&self) -> Arc<str> {
        self.client_capabilities.get().cloned().unwrap_or_else(|| ALL_CAPABILITIES.into())
    }

    pub fn note_change(&self) {
        self.list_version.fetch_add(1, Ordering::Release);
        self.changes.send_replace(());
    }

    pub fn too_slow(&self) -> String {
        format!("it did not start within {:?} (MCP_TIMEOUT)", self.config().startup.start_timeout)
    }
}

impl Pool {
    /// Reads the cached lists now, and lists the other servers in the background.
    pub fn start(config: Arc<Config>, folders: &Folders) -> Self {
        let shared = Arc::new(Shared {
            starts: Arc::new(Semaphore::new(config.startup.parallel_starts)),
            changes: watch::Sender::new(()),
            list_version: AtomicU64::new(0),
            stopping: CancellationToken::new(),
            config: config.clone().into(),
            folders: folders.clone(),
            working_folder: std::env::current_dir().unwrap_or_default(),
            client_capabilities: OnceLock::new(),
            supervisors: TaskTracker::new(),
        });
        Self {
            _stop: Some(shared.stopping.clone().drop_guard()),
            ..Self::empty(&shared, "").edited(config)
        }
    }

    fn empty(shared: &Arc<Shared>, tenant: &str) -> Self {
        Self {
            servers: Vec::new(),
            positions: HashMap::new(),
            shared: shared.clone(),
            tenant: tenant.into(),
            audience: Arc::default(),
            _stop: None,
        }
    }

    /// A pool with its own instance and cached list of each server that is not marked `shared`.
    pub fn for_tenant(&self, tenant: &str) -> Self {
        Self::empty(&self.shared, tenant).like(self)
    }

    /// The pool that takes over under `config`. Unchanged servers keep running.
    pub fn edited(&self, config: Arc<Config>) -> Self {
        *self.shared.config.lock().unwrap_or_else(PoisonError::into_inner) = config.clone();
        self.succeeded_by(
            config
                .servers
                .iter()
                .filter(|server| !server.disabled)
                .map(|server| self.own(server))
                .collect(),
        )
    }

    /// The pool that takes over a tenant's, when that of its `host` has been [`edited`](Self::edited).
    pub fn like(&self, host: &Self) -> Self {
        let own = |server: &Arc<Upstream>| {
            if server.config.is_shared { server.clone() } else { self.own(&server.config) }
        };
        self.succeeded_by(host.servers.iter().map(own).collect())
    }

    fn own(&self, server: &ServerConfig) -> Arc<Upstream> {
        let old = self.named(&server.name);
        if let Some(unchanged) = old.filter(|old| old.config.runs_like(server)) {
            return unchanged.clone();
        }
        let upstream = Arc::new(Upstream::new(server, self.shared.clone(), &self.tenant));
        match &server.transport {
            Ok(_) => {
                let predecessor =
                    old.filter(|old| old.config.transport.is_ok()).map(|old| old.gone.clone());
                self.shared.supervisors.spawn(supervise(upstream.clone(), predecessor));
            }
            Err(why) => tracing::warn!("{}: {why}", server.name),
        }
        upstream
    }

    fn succeeded_by(&self, servers: Vec<Arc<Upstream>>) -> Self {
        let positions = servers.iter().map(|server| server.config.name.clone()).zip(0..).collect();
        let next = Self {
            servers,
            positions,
            audience: self.audience.clone(),
            ..Self::empty(&self.shared, &self.tenant)
        };
        let lacks = |pool: &Self, server: &Arc<Upstream>| {
            pool.named(&server.config.name).is_none_or(|it| !Arc::ptr_eq(it, server))
        };
        self.servers.iter().filter(|old| lacks(&next, old)).for_each(|old| old.retire());
        if let Some(audience) = self.audience.get() {
            next.servers
                .iter()
                .filter(|new| lacks(self, new))
                .for_each(|new| new.add_audience(audience.clone()));
        }
        next
    }

    /// Who hears what this pool's servers, and those of its successors, say unasked.
    pub fn set_audience(&self, audience: &Weak<dyn Audience>) {
        self.audience.get_or_init(|| audience.clone());
        self.servers.iter().for_each(|server| server.add_audience(audience.clone()));
    }

    /// Has servers told what the pool's only client can do, and no more: one that believes it can
    /// ask the user will not fall back on doing without.
    pub fn declare_client(&self, capabilities: &str) {
        self.shared.client_capabilities.get_or_init(|| relayable_capabilities(capabilities).into());
    }

    pub fn servers(&self) -> &[Arc<Upstream>] {
        &self.servers
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Upstream>> {
        Some(&self.servers[*self.positions.get(name)?])
    }

    pub fn folders(&self) -> &Folders {
        &self.shared.folders
    }

    /// Grows whenever any server's tools or instructions change, or what is believed of them.
    pub fn list_version(&self) -> u64 {
        self.shared.list_version.load(Ordering::Acquire)
    }

    pub fn note_change(&self) {
        self.shared.note_change();
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.changes.subscribe()
    }

    /// Waits while `deadline` gives a time to wait until. It is asked again at every change.
    pub async fn wait(&self, mut deadline: impl FnMut() -> Option<Instant>) {
        let mut changes = self.changes();
        while let Some(until) = deadline().filter(|&until| until > Instant::now()) {
            timeout_at(until, changes.changed()).await.ok();
        }
    }

    /// Stops every server and waits until they are gone.
    pub async fn stop(&self) {
        self.shared.stopping.cancel();
        self.shared.supervisors.close();
        self.shared.supervisors.wait().await;
    }
}
