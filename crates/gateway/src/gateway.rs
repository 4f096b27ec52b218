//! What every client is shown alike. It never depends on what was searched.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolscout_config::Config;
use toolscout_engine::Engine;
use toolscout_json::array;
use toolscout_search::definition;
use toolscout_servers::Audience;

use crate::client::Client;
use crate::fixed_tools::{FixedTexts, servers_instructions};
use crate::held::HeldCalls;
use crate::tasks::Task;

pub struct Gateway {
    pub(crate) engine: Arc<Engine>,
    presentation: Mutex<Option<Arc<Presentation>>>,
    pub(crate) first_list: OnceLock<String>,
    /// Those with a session or a listener, by id.
    pub(crate) clients: Mutex<HashMap<u64, Weak<Client>>>,
    pub(crate) has_sessionless_clients: AtomicBool,
    pub(crate) held: Mutex<HeldCalls>,
    pub(crate) tasks: Mutex<VecDeque<Task>>,
    pub(crate) requests: TaskTracker,
    pub(crate) closing: CancellationToken,
}

/// Written once for each version of the config: a text that changed would break prompt caches.
pub(crate) struct Presentation {
    config: Arc<Config>,
    texts: FixedTexts,
    pub instructions: String,
    layout: OnceCell<Layout>,
}

/// Decided for the first list, and kept.
#[derive(Clone, Copy)]
struct Layout {
    defers: bool,
    has_fixed_tools: bool,
}

impl Gateway {
    pub fn new(engine: Arc<Engine>) -> Arc<Self> {
        let gateway = Arc::new(Self {
            engine,
            presentation: Mutex::default(),
            first_list: OnceLock::new(),
            clients: Mutex::default(),
            has_sessionless_clients: AtomicBool::new(false),
            held: Mutex::default(),
            tasks: Mutex::default(),
            requests: TaskTracker::new(),
            closing: CancellationToken::new(),
        });
        let audience: Weak<dyn Audience> = Arc::<Self>::downgrade(&gateway);
        gateway.engine.pool().set_audience(&audience);
        gateway.presentation();
        gateway
    }

    pub(crate) fn presentation(&self) -> Arc<Presentation> {
        let (config, mut current) = (
            self.engine.config(),
            self.presentation.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if let Some(current) =
            current.as_ref().filter(|current| Arc::ptr_eq(&current.config, config))
        {
            return current.clone();
        }
        let snapshot = self.engine.snapshot();
        let texts = FixedTexts::new(snapshot.catalog(), config.settings.overview_tokens);
        let instructions = match self.engine.defers() {
            Some(true) => texts.instructions().to_owned(),
            Some(false) => servers_instructions(snapshot.catalog()),
            None => String::new(),
        };
        current
            .insert(Arc::new(Presentation {
                config: config.clone(),
                texts,
                instructions,
                layout: OnceCell::new(),
            }))
            .clone()
    }

    /// Tells clients of changes, and looks for edits of the config while they are quiet.
    pub(crate) async fn keep_watch(&self) {
        tokio::join!(self.announce_changes(), crate::edits::follow(&self.engine));
    }

    /// Ends what only listens, and waits for the other requests.
    pub(crate) async fn drain(&self) {
        self.closing.cancel();
        self.requests.close();
        self.requests.wait().await;
    }

    /// The tools to list, as a JSON array.
    pub(crate) async fn tools(&self) -> String {
        let presentation = self.presentation();
        let layout = presentation.layout.get_or_init(|| async {
            let defers = self.engine.decide_deferral().await;
            if defers {
                self.engine.prepare();
            }
            // Only a search can tell the model of a server that is late or down.
            Layout { defers, has_fixed_tools: defers || !self.engine.outages().is_empty() }
        });
        let tools = self.list(&presentation.texts, *layout.await);
        self.first_list.get_or_init(|| tools.clone());
        tools
    }

    fn list(&self, texts: &FixedTexts, layout: Layout) -> String {
        let snapshot = self.engine.snapshot();
        let catalog = snapshot.catalog();
        let fixed = layout.has_fixed_tools.then(|| texts.definitions(catalog));
        let loaded =
            catalog.entries().iter().filter(|entry| !layout.defers || entry.policy().always_load);
        array(fixed.into_iter().flatten().chain(loaded.map(definition)))
    }
}
