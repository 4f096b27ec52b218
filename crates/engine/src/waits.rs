//! How long to wait for lists that are still on their way.

use std::time::Duration;

use tokio::time::Instant;
use toolscout_search::Deferral;
use toolscout_servers::Upstream;

use crate::Engine;

/// For waits that end by an event alone.
const RECHECK: Duration = Duration::from_secs(3600);

impl Engine {
    fn due_since(&self, matters: impl Fn(&Upstream) -> bool) -> impl Iterator<Item = Instant> {
        let servers = self.pool().servers().iter();
        servers.filter_map(move |server| server.list_due_since().filter(|_| matters(server)))
    }

    /// Waits for each list until `patience` after it was asked for, so that a hung server delays
    /// the first search at most.
    pub(crate) async fn wait_briefly(&self, patience: Duration) {
        let latest = Instant::now().checked_add(patience);
        self.pool()
            .wait(|| self.due_since(|_| true).max()?.checked_add(patience).min(latest))
            .await;
    }

    /// Waits until `until` for the lists of the servers that matter, unless `is_done` first.
    pub(crate) async fn wait_for(
        &self,
        until: Instant,
        matters: impl Fn(&Upstream) -> bool,
        is_done: impl Fn() -> bool,
    ) {
        self.pool()
            .wait(|| (self.due_since(&matters).next().is_some() && !is_done()).then_some(until))
            .await;
    }

    /// Waits until every server has given a list or failed.
    pub async fn settle(&self) {
        let is_due = |server: &Upstream| server.status().listed.is_none();
        self.pool().wait(|| self.due_since(is_due).next().map(|_| Instant::now() + RECHECK)).await;
    }

    /// Like [`settle`](Self::settle), and for prompts and resources too.
    pub async fn settle_all_lists(&self) {
        self.settle().await;
        let is_unfinished =
            || self.pool().servers().iter().any(|server| server.has_unfinished_lists());
        self.pool().wait(|| is_unfinished().then(|| Instant::now() + RECHECK)).await;
    }

    /// Waits a little for the prompts and resources that are on their way. It starts no server.
    pub async fn wait_for_offers(&self) {
        let until = Instant::now() + self.config().startup.connect_wait;
        self.wait_briefly(self.config().startup.connect_wait).await;
        let is_unfinished =
            || self.pool().servers().iter().any(|server| server.has_unfinished_lists());
        self.pool().wait(|| is_unfinished().then_some(until)).await;
    }

    /// Whether to defer tools, or `None` while that depends on servers that have not answered.
    pub fn defers(&self) -> Option<bool> {
        let has_answered = |server: &Upstream| {
            server.status().listed.is_some() || server.config().transport.is_err()
        };
        let is_complete = self.pool().servers().iter().all(|server| has_answered(server));
        let settings = &self.config().settings;
        settings.tool_search.decide(self.snapshot().catalog(), is_complete, settings.context_window)
    }

    /// Waits as little as the mode allows before a first list of tools, then says whether to defer.
    pub async fn decide_deferral(&self) -> bool {
        let (now, startup, settings) =
            (Instant::now(), self.config().startup, &self.config().settings);
        self.wait_for(now + startup.wait_for_all, |_| true, || false).await;
        match settings.tool_search {
            Deferral::Always => {}
            Deferral::Never => self.wait_for(now + startup.start_timeout, |_| true, || false).await,
            Deferral::Auto { .. } => {
                self.wait_for(now + startup.connect_wait, |_| true, || self.defers().is_some())
                    .await;
            }
        }
        let has_loaded_tools = |server: &Upstream| {
            server.config().always_load == Some(true)
                || settings.may_load_from(&server.config().name)
        };
        self.wait_for(now + startup.connect_wait, has_loaded_tools, || false).await;
        self.defers().unwrap_or(true)
    }
}
