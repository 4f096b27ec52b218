//! One server's life: wait for a turn to start it, start and list it, keep it, stop it.

mod list;
mod start;
mod turn;

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::task::AbortOnDropHandle;
use toolscout_mcp::{Connection, Era, Greeting, Pending};

use crate::Upstream;
use crate::cache::Cache;
use crate::link::Link;
use crate::upstream::Phase;

/// Some servers announce more tools just after their first list.
const LINGER: Duration = Duration::from_secs(2);

const OTHER_LISTS_GRACE: Duration = Duration::from_millis(100);

pub(crate) async fn supervise(upstream: Arc<Upstream>) {
    let stopping = upstream.shared.stopping.clone();
    let mut supervisor = Supervisor {
        upstream,
        link: None,
        is_old_sse: false,
        other_lists: None,
        era: None,
        failures: 0,
        last_try: None,
    };
    stopping.run_until_cancelled(supervisor.run()).await;
    supervisor.stop("toolscout is stopping").await;
}

struct Supervisor {
    upstream: Arc<Upstream>,
    link: Option<Link>,
    other_lists: Option<AbortOnDropHandle<()>>,
    era: Option<Era>,
    is_old_sse: bool,
    failures: u32,
    last_try: Option<SystemTime>,
}

/// A server that has been started and listed.
struct Started {
    connection: Arc<Connection>,
    greeting: Greeting,
    /// The client capabilities that it was told of.
    declared: Arc<str>,
    _subscription: Option<Pending>,
}

impl Supervisor {
    async fn run(&mut self) {
        loop {
            let turn = self.next_turn().await;
            let reason = match self.start(turn).await {
                Ok(started) => self.keep(&started).await,
                Err(reason) => reason,
            };
            self.stop(&reason).await;
        }
    }

    /// Looks after a running server, and returns why it is to stop.
    async fn keep(&mut self, started: &Started) -> String {
        let upstream = self.upstream.clone();
        // Lingering while others wait for a place would defeat the bound.
        let is_crowded = upstream.shared.starts.available_permits() == 0;
        let linger = if is_crowded { Duration::ZERO } else { LINGER };
        loop {
            let (stop_at, is_outdated) = {
                let mut state = upstream.state();
                let idle_time =
                    if state.was_called { upstream.config.idle_timeout } else { Some(linger) };
                let is_in_use = state.leases + state.unfinished_lists > 0;
                let stop_at = idle_time
                    .filter(|_| !is_in_use)
                    .and_then(|idle| state.last_use.checked_add(idle));
                // Decided under the lock, so that no lease slips in between.
                if stop_at.is_some_and(|time| time <= Instant::now()) {
                    state.phase = Phase::Stopped;
                    return "it was idle".into();
                }
                (stop_at, state.is_list_outdated)
            };
            let relist_in = if is_outdated {
                Duration::ZERO
            } else {
                self.fresh_for().unwrap_or(turn::LIST_LIFETIME)
            };
            let Some(link) = &mut self.link else { return "it has stopped".into() };
            tokio::select! {
                biased;
                () = link.ended() => {
                    upstream.state().phase = Phase::Stopped;
                    let cause = link.cause_of_end().await;
                    let cause = upstream.config.secrets.redact(&cause);
                    tracing::warn!("{}: {cause}", upstream.config.name);
                    return cause;
                }
                () = upstream.nudge.notified() => {}
                () = sleep_until(stop_at.unwrap_or_else(Instant::now)), if stop_at.is_some() => {}
                () = sleep(relist_in) => self.relist(started).await,
            }
        }
    }

    /// Runs `work`, and fails the connection's requests if the server ends first.
    async fn while_alive<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        if let Some(link) = &mut self.link {
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                () = link.ended() => {}
            }
            let cause = link.cause_of_end().await;
            link.connection().close(&cause);
        }
        work.await
    }

    async fn stop(&mut self, reason: &str) {
        if let Some(other_lists) = self.other_lists.take() {
            timeout(OTHER_LISTS_GRACE, other_lists).await.ok();
        }
        if let Some(link) = &mut self.link {
            tracing::debug!(
                "{}: stopping: {}",
                self.upstream.config.name,
                self.upstream.config.secrets.redact(reason)
            );
            link.stop(reason).await;
            link.end().cancel();
        }
        self.link = None;
        self.upstream.update(|state| {
            state.is_list_outdated = false;
            state.list_due_since = state.list_due_since.filter(|_| state.listing.is_none());
        });
    }
}

/// A cache that cannot be written costs the next start its speed, and nothing else.
async fn write_cache(
    upstream: &Upstream,
    write: impl FnOnce(&Cache) -> io::Result<()> + Send + 'static,
) {
    let Some(cache) = upstream.cache.clone() else { return };
    if let Ok(Err(error)) = tokio::task::spawn_blocking(move || write(&cache)).await {
        tracing::warn!("{}: cannot write the cache: {error}", upstream.config.name);
    }
}
