//! One attempt to start a server, and what its outcome means for the next.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, timeout};
use toolscout_config::Transport;
use toolscout_mcp::{Connection, Era, Greeting, HttpLink, ListError, RequestError};

use super::turn::Turn;
use super::{Started, Supervisor, write_cache};
use crate::Upstream;
use crate::audience::Ear;
use crate::cache::Cache;
use crate::credentials::endpoint;
use crate::link::Link;
use crate::process::Process;
use crate::upstream::Phase;
use toolscout_search::LOGIN_NEEDED;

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

        let limit = shared.config().startup.start_timeout;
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
        let phase = match (&outcome, &self.link) {
            (Ok(_), Some(link)) => {
                self.failures = 0;
                Phase::Running { connection: link.connection().clone(), ended: link.end().clone() }
            }
            // The user may have logged in by the very next call.
            (Err(reason), _) if reason.starts_with(LOGIN_NEEDED) => {
                Phase::BackingOff { until: Instant::now() }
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
            (state.last_use, state.was_called, state.log_level) = (Instant::now(), false, None);
        });
        outcome
    }

    async fn connect(&mut self) -> Result<Started, String> {
        let known = self.era.or(self.upstream.state().listing.as_ref().map(|listing| listing.era));
        let (connection, greeting) = match self.open(known).await {
            // Some legacy servers exit at the probe, which they have never heard of.
            Err(RequestError::Closed(reason))
                if known != Some(Era::Legacy) && matches!(self.link, Some(Link::Process(_))) =>
            {
                self.stop(&reason).await;
                self.open(Some(Era::Legacy)).await
            }
            // A server of the old transport takes no POST at its stream's address.
            Err(refusal @ RequestError::Status(400 | 404 | 405, _)) if !self.is_old_sse => {
                self.stop("it is tried over another transport").await;
                self.is_old_sse = true;
                let opened = self.open(None).await;
                self.is_old_sse = opened.is_ok();
                opened.map_err(|error| {
                    if error.to_string().starts_with(LOGIN_NEEDED) { error } else { refusal }
                })
            }
            opened => opened,
        }
        .map_err(|error| error.to_string())?;
        self.era = Some(greeting.era);
        let started = Started {
            _subscription: connection.listen(&greeting),
            declared: self.upstream.shared.capabilities(),
            connection,
            greeting,
        };
        match self.list(&started).await {
            Ok(()) => Ok(started),
            Err(ListError::Request(
                RequestError::Closed(reason) | RequestError::Refused(reason),
            )) => Err(reason),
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
        let Upstream { config, shared, login, log, .. } = &*self.upstream;
        let ear = Ear(Arc::downgrade(&self.upstream));
        let (link, known) = match (&config.transport, login) {
            (Ok(Transport::Stdio(launch)), _) => (
                Process::spawn(&shared.config(), config, launch, ear, log.clone())
                    .map(|it| Link::Process(it.into())),
                known,
            ),
            (Ok(Transport::Remote(remote)), Some(login)) => {
                let is_old_sse = remote.is_sse || self.is_old_sse;
                let endpoint = endpoint(&shared.config(), config, remote, login.clone());
                let link =
                    endpoint.map(|endpoint| Link::Http(HttpLink::open(endpoint, is_old_sse, ear)));
                (link, if is_old_sse { Some(Era::Legacy) } else { known })
            }
            _ => (Err("it cannot be started".into()), known),
        };
        let connection =
            self.link.insert(link.map_err(RequestError::Refused)?).connection().clone();
        let greeting = self.while_alive(connection.open(known)).await?;
        Ok((connection, greeting))
    }

    fn with_last_words(&self, problem: String) -> String {
        match &self.link {
            Some(link) => link.with_last_words(problem),
            None => problem,
        }
    }
}

async fn report_failure(upstream: &Upstream, reason: &str) {
    let reason = upstream.config.secrets.redact(reason);
    tracing::warn!("{}: {reason}", upstream.config.name);
    upstream.log.add(&format!("toolscout: {}", toolscout_search::tidy::one_line(&reason)));
    write_cache(upstream, Cache::note_failure).await;
    upstream.update(|state| {
        state.error = Some(reason);
        state.list_due_since = None;
    });
}
