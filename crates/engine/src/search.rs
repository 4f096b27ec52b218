use std::sync::Arc;

use tokio::time::Instant;
use toolscout_search::{Answer, AnswerBudget, Match, Outage, OutageKind, Query, Results};

use crate::{Engine, Snapshot};

/// What a search found, and all that its answer needs.
pub struct Found {
    pub snapshot: Arc<Snapshot>,
    pub results: Results,
    pub outages: Vec<Outage>,
    max_results: usize,
    budget: AnswerBudget,
}

impl Found {
    pub fn answer(&self) -> Answer<'_> {
        Answer {
            catalog: self.snapshot.catalog(),
            results: &self.results,
            max_results: self.max_results,
            budget: self.budget,
            outages: &self.outages,
        }
    }
}

impl Engine {
    pub async fn search(&self, query: &str, max_results: usize) -> Found {
        let query = Arc::new(Query::parse(query));
        if let Query::Select(names) = &*query {
            let deadline = Instant::now() + self.config.startup.start_timeout;
            for name in names {
                self.resolve(name, deadline).await;
            }
            return self.run(query, max_results).await;
        }
        self.wait_briefly(self.config.settings.search_wait).await;
        let found = self.run(query.clone(), max_results).await;
        if found.outages.is_empty() || found.results.quality == Match::Good {
            return found;
        }
        // What is missing may be with a server that is not up. A longer wait costs less than the
        // model's turn that would be spent on searching again.
        self.pool.servers().iter().for_each(|server| server.retry());
        if found.outages.iter().all(|outage| outage.kind != OutageKind::Starting) {
            return found;
        }
        self.wait_briefly(self.config.settings.search_wait.saturating_mul(2)).await;
        self.run(query, max_results).await
    }

    async fn run(&self, query: Arc<Query>, max_results: usize) -> Found {
        // Outages first: a server that arrives in between is then named, never silently missing.
        let outages = self.outages();
        let snapshot = self.snapshot();
        let limit = max_results.saturating_add(Answer::RUNNERS_UP);
        // A ranked search takes microseconds. Anything slower must not hold up relayed calls.
        let results = if snapshot.index.is_prepared() && matches!(*query, Query::Ranked { .. }) {
            snapshot.index.search(&query, limit)
        } else {
            let snapshot = snapshot.clone();
            off_thread(move || snapshot.index.search(&query, limit)).await
        };
        Found { snapshot, results, outages, max_results, budget: self.config.settings.answer }
    }

    /// Builds the index in the background, while the model is still thinking.
    pub fn prepare(&self) {
        let snapshot = self.snapshot();
        tokio::task::spawn_blocking(move || snapshot.index.prepare());
    }
}

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
