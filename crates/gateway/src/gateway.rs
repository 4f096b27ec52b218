//! What every client is shown alike. It never depends on what was searched.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolscout_engine::Engine;
use toolscout_json::array;
use toolscout_search::definition;

use crate::client::Client;
use crate::fixed_tools::{FixedTexts, servers_instructions};
use crate::held::HeldCalls;
use crate::tasks::Task;

pub struct Gateway {
    pub(crate) engine: Arc<Engine>,
    /// Written once, from the config and the cache: a text that changed would break prompt caches.
    texts: FixedTexts,
    pub(crate) instructions: String,
    layout: OnceCell<Layout>,
    pub(crate) first_list: OnceLock<String>,
    /// Those with a session or a listener, by id.
    pub(crate) clients: Mutex<HashMap<u64, Weak<Client>>>,
    pub(crate) has_sessionless_clients: AtomicBool,
    pub(crate) held: Mutex<HeldCalls>,
    pub(crate) tasks: Mutex<VecDeque<Task>>,
    pub(crate) requests: TaskTracker,
    pub(crate) closing: CancellationToken,
}

/// Decided for the first list, and kept.
#[derive(Clone, Copy)]
struct Layout {
    defers: bool,
    has_fixed_tools: bool,
}

impl Gateway {
    pub fn new(engine: Arc<Engine>) -> Arc<Self> {
        let snapshot = engine.snapshot();
        let texts = FixedTexts::new(snapshot.catalog(), engine.config().settings.overview_tokens);
        let instructions = match engine.defers() {
            Some(true) => texts.instructions().to_owned(),
            Some(false) => servers_instructions(snapshot.catalog()),
            None => String::new(),
        };
        let gateway = Arc::new(Self {
            engine,
            texts,
            instructions,
            layout: OnceCell::new(),
            first_list: OnceLock::new(),
            clients: Mutex::default(),
            has_sessionless_clients: AtomicBool::new(false),
            held: Mutex::default(),
            tasks: Mutex::default(),
            requests: TaskTracker::new(),
            closing: CancellationToken::new(),
        });
        for server in gateway.engine.pool().servers() {
            server.add_audience(Arc::<Self>::downgrade(&gateway));
        }
        gateway
    }

    /// Ends what only listens, and waits for the other requests.
    pub(crate) async fn drain(&self) {
        self.closing.cancel();
        self.requests.close();
        self.requests.wait().await;
    }

    /// The tools to list, as a JSON array.
    pub(crate) async fn tools(&self) -> String {
        let layout = self.layout.get_or_init(|| async {
            let defers = self.engine.decide_deferral().await;
            if defers {
                self.engine.prepare();
            }
            // Only a search can tell the model of a server that is late or down.
            Layout { defers, has_fixed_tools: defers || !self.engine.outages().is_empty() }
        });
        let tools = self.list(*layout.await);
        self.first_list.get_or_init(|| tools.clone());
        tools
    }

    fn list(&self, layout: Layout) -> String {
        let snapshot = self.engine.snapshot();
        let catalog = snapshot.catalog();
        let fixed = layout.has_fixed_tools.then(|| self.texts.definitions(catalog));
        let loaded =
            catalog.entries().iter().filter(|entry| !layout.defers || entry.policy().always_load);
        array(fixed.into_iter().flatten().chain(loaded.map(definition)))
    }
}
