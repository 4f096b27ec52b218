use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use toolscout_config::{Config, Folders, ServerConfig};
use toolscout_mcp::{ALL_CAPABILITIES, relayable_capabilities};

use crate::Upstream;
use crate::supervisor::supervise;

/// Every enabled server of one config.
pub struct Pool {
    servers: Vec<Arc<Upstream>>,
    shared: Arc<Shared>,
    /// The first pool stops them all when it is dropped.
    _stop: Option<DropGuard>,
}

/// What a pool has in common with those made from it.
pub(crate) struct Shared {
    pub config: Arc<Config>,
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
    pub fn capabilities(&self) -> Arc<str> {
        self.client_capabilities.get().cloned().unwrap_or_else(|| ALL_CAPABILITIES.into())
    }

    fn add(self: &Arc<Self>, server: &ServerConfig, tenant: &str) -> Arc<Upstream> {
        let upstream = Arc::new(Upstream::new(server, self.clone(), tenant));
        match &server.transport {
            Ok(_) => drop(self.supervisors.spawn(supervise(upstream.clone()))),
            Err(why) => tracing::warn!("{}: {why}", server.name),
        }
        upstream
    }

    pub fn too_slow(&self) -> String {
        format!("it did not start within {:?} (MCP_TIMEOUT)", self.config.startup.start_timeout)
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
            config: config.clone(),
            folders: folders.clone(),
            working_folder: std::env::current_dir().unwrap_or_default(),
            client_capabilities: OnceLock::new(),
            supervisors: TaskTracker::new(),
        });
        let enabled = config.servers.iter().filter(|server| !server.disabled);
        let servers = enabled.map(|server| shared.add(server, "")).collect();
        Self { servers, _stop: Some(shared.stopping.clone().drop_guard()), shared }
    }

    /// A pool with its own instance and cached list of each server that is not marked `shared`.
    pub fn for_tenant(&self, tenant: &str) -> Self {
        let own = |server: &Arc<Upstream>| match server.config.is_shared {
            true => server.clone(),
            false => self.shared.add(&server.config, tenant),
        };
        Self {
            servers: self.servers.iter().map(own).collect(),
            shared: self.shared.clone(),
            _stop: None,
        }
    }

    /// Has servers told what the pool's only client can do, and no more: one that believes it can
    /// ask the user will not fall back on doing without.
    pub fn declare_client(&self, capabilities: &str) {
        self.shared.client_capabilities.get_or_init(|| relayable_capabilities(capabilities).into());
    }

    pub fn servers(&self) -> &[Arc<Upstream>] {
        &self.servers
    }

    /// Grows whenever any server's tools or instructions change.
    pub fn list_version(&self) -> u64 {
        self.shared.list_version.load(Ordering::Acquire)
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
