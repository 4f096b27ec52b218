use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::sync::watch;
use toolscout_config::{Config, Folders, ToolName};
use toolscout_search::{Catalog, Index, Outage, OutageKind, Server};
use toolscout_servers::{Pool, Upstream};

use crate::meaning::{Meaning, Readiness};

pub struct Engine {
    pub(crate) config: Arc<Config>,
    pub(crate) pool: Pool,
    /// `None` if search is to be by words alone.
    pub(crate) meaning: Option<Arc<Meaning>>,
    /// Tools that can be searched but have no server behind them.
    fixed: Vec<Arc<Server>>,
    positions: HashMap<String, usize>,
    snapshot: Mutex<Option<Arc<Snapshot>>>,
}

/// The tools that were known at one moment.
pub struct Snapshot {
    pub index: Index,
    pub(crate) readiness: OnceLock<watch::Receiver<Readiness>>,
    /// Servers left out because the catalog was full.
    left_out: Vec<Outage>,
    list_version: u64,
}

impl Snapshot {
    pub fn catalog(&self) -> &Catalog {
        self.index.catalog()
    }
}

impl Engine {
    /// Returns at once; servers with no cached list are listed in the background.
    pub fn start(config: Config, folders: &Folders, mut fixed: Vec<Arc<Server>>) -> Arc<Self> {
        let config = Arc::new(config);
        let pool = Pool::start(config.clone(), folders);
        let names = pool.servers().iter().map(|server| server.config().name.clone());
        let positions: HashMap<_, _> = names.zip(0..).collect();
        fixed.retain(|server| !positions.contains_key(&server.name));
        let meaning = Meaning::new(&config, &folders.cache);
        Arc::new(Self { config, pool, meaning, fixed, positions, snapshot: Mutex::default() })
    }

    /// An engine with its own instance of each server that is not marked `shared`.
    pub fn for_tenant(&self, tenant: &str) -> Arc<Self> {
        Arc::new(Self {
            config: self.config.clone(),
            pool: self.pool.for_tenant(tenant),
            meaning: self.meaning.clone(),
            fixed: self.fixed.clone(),
            positions: self.positions.clone(),
            snapshot: Mutex::default(),
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    pub fn upstream(&self, name: &str) -> Option<&Arc<Upstream>> {
        Some(&self.pool.servers()[*self.positions.get(name)?])
    }

    /// Built when asked for, so that a thousand servers arriving one by one cost one build.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        let mut current = self.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
        let list_version = self.pool.list_version();
        match current.as_ref().filter(|snapshot| snapshot.list_version == list_version) {
            Some(snapshot) => snapshot.clone(),
            None => current.insert(Arc::new(self.build(list_version))).clone(),
        }
    }

    fn build(&self, list_version: u64) -> Snapshot {
        let settings = &self.config.settings;
        let live = self.pool.servers().iter().map(|upstream| match upstream.status().listed {
            Some((server, _)) => server,
            None => Arc::new(Server { name: upstream.config().name.clone(), ..Server::default() }),
        });
        let (mut servers, mut left_out) = (Vec::new(), Vec::new());
        let mut room = settings.limits.tools;
        for server in live.chain(self.fixed.iter().cloned()) {
            if let Some(left) = room.checked_sub(server.tools.len()) {
                room = left;
                servers.push(server);
            } else {
                let why = format!(
                    "the catalog would pass {} tools (limits.tools)",
                    settings.limits.tools
                );
                left_out
                    .push(Outage { server: server.name.clone(), kind: OutageKind::Failed(why) });
            }
        }
        let catalog = Catalog::with_policy(servers, |server, tool, listed| {
            let server_loads =
                self.upstream(&server.name).and_then(|server| server.config().always_load);
            settings.policy(
                ToolName { server: &server.name, tool: tool.name(), listed },
                tool,
                server_loads,
            )
        });
        Snapshot {
            index: Index::new(Arc::new(catalog)),
            readiness: OnceLock::new(),
            left_out,
            list_version,
        }
    }

    /// The servers that have failed, or have yet to give a list.
    pub fn outages(&self) -> Vec<Outage> {
        let outages = self.pool.servers().iter().filter_map(|upstream| {
            let status = upstream.status();
            let kind = match (status.error, status.listed) {
                (Some(error), _) => OutageKind::Failed(error),
                (None, None) => OutageKind::Starting,
                (None, Some(_)) => return None,
            };
            Some(Outage { server: upstream.config().name.clone(), kind })
        });
        outages.chain(self.snapshot().left_out.iter().cloned()).collect()
    }

    /// Stops every server and waits until they are gone.
    pub async fn stop(&self) {
        self.pool.stop().await;
    }
}
