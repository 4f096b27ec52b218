//! What every client is shown alike. It never depends on what was searched.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::OnceCell;
use toolscout_engine::Engine;
use toolscout_json::array;
use toolscout_search::definition;

use crate::fixed_tools::{FixedTexts, servers_instructions};

/// Servers that arrive together make one change of the list.
const CHANGE_DELAY: Duration = Duration::from_millis(25);

pub struct Gateway {
    pub(crate) engine: Arc<Engine>,
    /// Written once, from the config and the cache: a text that changed would break prompt caches.
    texts: FixedTexts,
    pub(crate) instructions: String,
    layout: OnceCell<Layout>,
    first_list: OnceLock<String>,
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
        Arc::new(Self {
            engine,
            texts,
            instructions,
            layout: OnceCell::new(),
            first_list: OnceLock::new(),
        })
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

    /// Calls `announce` whenever the list differs from the one before.
    pub(crate) async fn watch_tools(&self, announce: impl Fn()) {
        let pool = self.engine.pool();
        let mut changes = pool.changes();
        let (mut version, mut latest) = (None, None);
        while changes.changed().await.is_ok() {
            tokio::time::sleep(CHANGE_DELAY).await;
            let (Some(&layout), Some(first)) = (self.layout.get(), self.first_list.get()) else {
                continue;
            };
            if version.replace(pool.list_version()) != Some(pool.list_version()) {
                let list = self.list(layout);
                if list != *latest.as_ref().unwrap_or(first) {
                    announce();
                    latest = Some(list);
                }
            }
        }
    }
}
