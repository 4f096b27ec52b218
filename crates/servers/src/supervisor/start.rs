//! One attempt to start a server, and what its outcome means for the next.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout};
use toolscout_mcp::{Connection, Era, Greeting, ListError, RequestError};

use super::turn::Turn;
use super::{Started, Supervisor, write_cache};
use crate::Upstream;
use crate::cache::Cache;
use crate::process::Process;
use crate::upstream::Phase;

/// A start is reported as failed at the timeout, but goes on for this many more: a first `npx` run
/// that is killed in the middle of its download would never finish.
const EXTRA_TIMEOUTS: u32 = 3;

const FIRST_BACKOFF: Duration = Duration::from_secs(1);

const MAX_BACKOFF: Duration = Duration::from_secs(60);

impl Supervisor {
    pub(super) async fn start(&mut self, _turn: Turn) -> Result<Started, String> {
        let upstream = self.upstream.clone();
        let shared = &upstream.shared;
        upstream.update(|state| state.phase = Phase::Starting);
        self.last_try = Some(SystemTime::now());

        let limit = shared.config.startup.start_timeout;
        let outcome = {
            let mut attempt = pin!(self.connect());
            match timeout(limit, &mut attempt).await {
                Ok(outcome) => Some(outcome),
                Err(_) => {
                    report_failure(&upstream, &shared.too_slow()).await;
                    timeout(limit * EXTRA_TIMEOUTS, attempt).await.ok()
                }
            }
        };
        let outcome = outcome.unwrap_or_else(|| Err(self.with_last_words(shared.too_slow())));
        let phase = match (&outcome, &self.process) {
            (Ok(_), Some(process)) => {
                self.failures = 0;
                Phase::Running {
                    connection: process.connection.clone(),
                    ended: process.output_ended.clone(),
                }
            }
            _ => {
                let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(self.failures));
                self.failures += 1;
                Phase::BackingOff { until: Instant::now() + backoff.min(MAX_BACKOFF) }
            }
        };
        if let Err(reason) = &outcome {
            report_failure(&upstream, reason).await;
        }
        upstream.update(|state| {
            if outcome.is_ok() {
                state.error = None;
            }
            state.phase = phase;
            state.is_wanted = false;
            state.last_call = None;
        });
        outcome
    }

    async fn connect(&mut self) -> Result<Started, String> {
        let known = self.era.or(self.upstream.state().listing.as_ref().map(|listing| listing.era));
        let (connection, greeting) = match self.open(known).await {
            // Some legacy servers exit at the probe, which they have never heard of.
            Err(RequestError::Closed(reason))
                if known != Some(Era::Legacy) && self.process.is_some() =>
            {
                self.stop(&reason).await;
                self.open(Some(Era::Legacy)).await
            }
            opened => opened,
        }
        .map_err(|error| error.to_string())?;
        self.era = Some(greeting.era);
        let started = Started { _subscription: connection.listen(&greeting), connection, greeting };
        match self.list(&started).await {
            Ok(()) => Ok(started),
            Err(ListError::Request(RequestError::Closed(reason))) => Err(reason),
            Err(error) if self.upstream.state().listing.is_none() => {
                Err(format!("tools/list failed: {error}"))
            }
            Err(error) => {
                self.warn_of_old_list(&error);
                Ok(started)
            }
        }
    }

    async fn open(
        &mut self,
        known: Option<Era>,
    ) -> Result<(Arc<Connection>, Greeting), RequestError> {
        let config = &self.upstream.config;
        let Ok(toolscout_config::Transport::Stdio(launch)) = &config.transport else {
            return Err(RequestError::Closed("it cannot be started".into()));
        };
        let listener = Arc::downgrade(&self.upstream);
        let on_notification = move |method: &str| {
            if let Some(upstream) =
                listener.upgrade().filter(|_| method == "notifications/tools/list_changed")
            {
                upstream.update(|state| {
                    state.is_list_outdated = true;
                    state.list_due_since.get_or_insert_with(Instant::now);
                });
                upstream.nudge.notify_one();
            }
        };
        let process = Process::spawn(&self.upstream.shared.config, config, launch, on_notification);
        let connection =
            self.process.insert(process.map_err(RequestError::Closed)?).connection.clone();
        let greeting = self.while_alive(connection.open(known)).await?;
        Ok((connection, greeting))
    }

    fn with_last_words(&self, problem: String) -> String {
        match &self.process {
            Some(process) => process.with_last_words(problem),
            None => problem,
        }
    }
}

async fn report_failure(upstream: &Upstream, reason: &str) {
    let reason = upstream.config.secrets.redact(reason);
    tracing::warn!("{}: {reason}", upstream.config.name);
    write_cache(upstream, Cache::note_failure).await;
    upstream.update(|state| {
        state.error = Some(reason);
        state.list_due_since = None;
    });
}
