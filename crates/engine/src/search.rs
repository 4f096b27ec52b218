use std::sync::Arc;

use tokio::sync::{oneshot, watch};
use tokio::time::Instant;
use toolscout_search::{Answer, AnswerBudget, Form, Match, Outage, OutageKind, Query, Results};

use crate::{Engine, Pace, Readiness, Snapshot};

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
            let deadline = Instant::now() + self.config().startup.start_timeout;
            for name in names {
                self.resolve(name, deadline).await;
            }
            return self.run(query, max_results).await;
        }
        self.wait_briefly(self.config().settings.search_wait).await;
        let found = self.run(query.clone(), max_results).await;
        if found.outages.is_empty() || found.results.quality == Match::Good {
            return found;
        }
        // What is missing may be with a server that is not up. A longer wait costs less than the
        // model's turn that would be spent on searching again.
        self.pool().servers().iter().for_each(|server| server.retry());
        if found.outages.iter().all(|outage| outage.kind != OutageKind::Starting) {
            return found;
        }
        self.wait_briefly(self.config().settings.search_wait.saturating_mul(2)).await;
        self.run(query, max_results).await
    }

    async fn run(&self, query: Arc<Query>, max_results: usize) -> Found {
        // Outages first: a server that arrives in between is then named, never silently missing.
        let outages = self.outages();
        Found { outages, ..self.search_in(self.snapshot(), query, max_results).await }
    }

    /// Searches these tools alone, and waits for no server.
    pub async fn search_in(
        &self,
        snapshot: Arc<Snapshot>,
        query: Arc<Query>,
        max_results: usize,
    ) -> Found {
        let limit = max_results.saturating_add(Answer::RUNNERS_UP);
        let is_ranked = matches!(*query, Query::Ranked { .. });
        if is_ranked && self.current().meaning.is_some() && !snapshot.index.is_hybrid() {
            let mut readiness = self.readiness(&snapshot, Pace::Background);
            readiness.wait_for(|readiness| *readiness != Readiness::Checking).await.ok();
        }
        let model = self.current().meaning.as_ref().and_then(|meaning| meaning.model.get());
        let search = {
            let snapshot = snapshot.clone();
            move || snapshot.index.search(&query, limit)
        };
        // A lexical search takes microseconds. Anything slower must not hold up relayed calls.
        let results = match model.filter(|_| is_ranked && snapshot.index.is_hybrid()) {
            Some(model) => {
                let (answer, answered) = oneshot::channel();
                model.spawn(move || drop(answer.send(search())));
                let failed = |_| Results {
                    form: Form::Invalid("The search failed inside toolscout.".into()),
                    ..Results::default()
                };
                answered.await.unwrap_or_else(failed)
            }
            None if is_ranked && snapshot.index.is_prepared() => search(),
            None => off_thread(search).await,
        };
        let budget = self.config().settings.answer;
        Found { snapshot, results, outages: Vec::new(), max_results, budget }
    }

    /// How far `snapshot` is from searching by meaning. Asking first starts the work, at `pace`.
    pub fn readiness(&self, snapshot: &Arc<Snapshot>, pace: Pace) -> watch::Receiver<Readiness> {
        let start = || match &self.current().meaning {
            Some(meaning) if !snapshot.catalog().entries().is_empty() => {
                meaning.start(snapshot, pace)
            }
            _ => watch::channel(Readiness::Lexical(None)).1,
        };
        snapshot.readiness.get_or_init(start).clone()
    }

    /// Whether the model is on this machine and ready for use. Nothing is fetched.
    pub fn has_model(&self) -> Result<bool, String> {
        self.current()
            .meaning
            .as_ref()
            .map_or(Ok(false), |meaning| meaning.check().map_err(|error| error.to_string()))
    }

    /// Builds the index once the servers have answered, while the model is still thinking.
    pub fn prepare(self: &Arc<Self>) {
        let engine = self.clone();
        tokio::spawn(async move {
            engine.wait_briefly(engine.config().settings.search_wait.saturating_mul(2)).await;
            engine.prepare_search_in(&engine.snapshot(), Pace::Background);
        });
    }

    /// Starts on the index and the vectors of `snapshot`.
    pub fn prepare_search_in(&self, snapshot: &Arc<Snapshot>, pace: Pace) {
        self.readiness(snapshot, pace);
        let snapshot = snapshot.clone();
        tokio::task::spawn_blocking(move || snapshot.index.prepare());
    }
}

pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
