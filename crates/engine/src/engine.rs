use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::sync::watch;
use toolscout_config::{Config, Folders, ToolName};
use toolscout_search::{Catalog, Index, Outage, OutageKind, Server};
use toolscout_servers::{Pool, Upstream};

use crate::Runners;
use crate::meaning::{Meaning, Readiness};
use crate::reload::{Following, Generation, Origin};

pub struct Engine {
    pub(crate) first: Generation,
    pub(crate) origin: Following,
    /// Tools that have no server behind them. Only those with a runner can be called.
    fixed: Vec<Arc<Server>>,
    pub(crate) runners: Arc<Runners>,
    snapshot: Mutex<Option<Arc<Snapshot>>>,
    pub(crate) continuations: Mutex<VecDeque<blake3::Hash>>,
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
    /// Tools that an engine can search although they are none of its own.
    pub fn of(catalog: Catalog) -> Self {
        Self {
            index: Index::new(Arc::new(catalog)),
            readiness: OnceLock::new(),
            left_out: Vec::new(),
            list_version: 0,
        }
    }

    pub fn catalog(&self) -> &Catalog {
        self.index.catalog()
    }
}

impl Engine {
    /// Returns at once; servers with no cached list are listed in the background.
    pub fn start(config: Config, folders: &Folders, fixed: Vec<Arc<Server>>) -> Arc<Self> {
        Self::start_with(config, folders, fixed, Runners::new())
    }

    /// The same, with functions that run tools among the `fixed`.
    pub fn start_with(
        config: Config,
        folders: &Folders,
        mut fixed: Vec<Arc<Server>>,
        runners: Runners,
    ) -> Arc<Self> {
        let config = Arc::new(config);
        let pool = Pool::start(config.clone(), folders);
        fixed.retain(|server| pool.named(&server.name).is_none());
        let meaning = Meaning::new(&config, &folders.cache);
        Self::new(
            Generation { config, pool, meaning, next: OnceLock::new() },
            None,
            fixed,
            runners.into(),
        )
    }

    fn new(
        first: Generation,
        origin: Option<Origin>,
        fixed: Vec<Arc<Server>>,
        runners: Arc<Runners>,
    ) -> Arc<Self> {
        Arc::new(Self {
            first,
            origin: origin.into(),
            fixed,
            runners,
            snapshot: Mutex::default(),
            continuations: Mutex::default(),
        })
    }

    /// An engine with its own instance of each server that is not marked `shared`.
    pub fn for_tenant(self: &Arc<Self>, tenant: &str) -> Arc<Self> {
        let Generation { config, pool, meaning, .. } = self.current();
        let first = Generation {
            config: config.clone(),
            pool: pool.for_tenant(tenant),
            meaning: meaning.clone(),
            next: OnceLock::new(),
        };
        Self::new(first, Some(Origin::Host(self.clone())), self.fixed.clone(), self.runners.clone())
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.current().config
    }

    pub fn pool(&self) -> &Pool {
        &self.current().pool
    }

    pub fn upstream(&self, name: &str) -> Option<&Arc<Upstream>> {
        self.pool().named(name)
    }

    /// Built when asked for, so that a thousand servers arriving one by one cost one build.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        let mut current = self.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
        let list_version = self.pool().list_version();
        match current.as_ref().filter(|snapshot| snapshot.list_version == list_version) {
            Some(snapshot) => snapshot.clone(),
            None => current.insert(Arc::new(self.build(list_version))).clone(),
        }
    }

    fn build(&self, list_version: u64) -> Snapshot {
        let settings = &self.config().settings;
        let live = self.pool().servers().iter().map(|upstream| match upstream.status().listed {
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
        let loads: HashMap<_, _> = self
            .config()
            .servers
            .iter()
            .filter_map(|server| Some((server.name.as_str(), server.always_load?)))
            .collect();
        let catalog = Catalog::with_policy(servers, |server, tool, listed| {
            let upstream = self.upstream(&server.name);
            let server_loads = loads.get(server.name.as_str()).copied();
            let is_doubted = tool.claims_read_only()
                && upstream.is_some_and(|upstream| upstream.trust().doubts(tool));
            settings.policy(
                ToolName { server: &server.name, tool: tool.name(), listed },
                tool,
                server_loads,
                is_doubted,
            )
        });
        Snapshot { left_out, list_version, ..Snapshot::of(catalog) }
    }

    /// The servers that have failed, or have yet to give a list.
    pub fn outages(&self) -> Vec<Outage> {
        let outages = self.pool().servers().iter().filter_map(|upstream| {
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
        self.pool().stop().await;
    }
}
