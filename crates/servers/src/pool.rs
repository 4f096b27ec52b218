use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolscout_config::Config;

use crate::Upstream;
use crate::cache::Cache;
use crate::supervisor::supervise;

/// Every enabled server of one config.
pub struct Pool {
    servers: Vec<Arc<Upstream>>,
    shared: Arc<Shared>,
    supervisors: TaskTracker,
}

pub(crate) struct Shared {
    pub config: Arc<Config>,
    /// Bounds the starts that no caller waits for.
    pub starts: Arc<Semaphore>,
    /// Signals every change of any server's state.
    pub changes: watch::Sender<()>,
    pub list_version: AtomicU64,
    pub stopping: CancellationToken,
}

impl Shared {
    pub fn too_slow(&self) -> String {
        format!("it did not start within {:?} (MCP_TIMEOUT)", self.config.startup.start_timeout)
    }
}

impl Pool {
    /// Reads the cached lists now, and lists the other servers in the background.
    pub fn start(config: Arc<Config>, cache_folder: &Path) -> Self {
        let shared = Arc::new(Shared {
            starts: Arc::new(Semaphore::new(config.startup.parallel_starts)),
            changes: watch::Sender::new(()),
            list_version: AtomicU64::new(0),
            stopping: CancellationToken::new(),
            config: config.clone(),
        });
        let working_folder = std::env::current_dir().unwrap_or_default();
        let supervisors = TaskTracker::new();
        let mut servers = Vec::new();
        for server in config.servers.iter().filter(|server| !server.disabled) {
            let launch = match &server.transport {
                Ok(toolscout_config::Transport::Stdio(launch)) => Some(launch),
                _ => None,
            };
            let cache = launch
                .filter(|_| config.startup.use_cache)
                .map(|launch| Cache::new(cache_folder, &working_folder, server, launch));
            let upstream = Arc::new(Upstream::new(server, shared.clone(), cache));
            if launch.is_some() {
                supervisors.spawn(supervise(upstream.clone()));
            }
            servers.push(upstream);
        }
        supervisors.close();
        Self { servers, shared, supervisors }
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
        self.supervisors.wait().await;
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.stopping.cancel();
    }
}
