//! One server's life: wait for a turn to start it, start and list it, keep it, stop it.

mod list;
mod start;
mod turn;

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use toolscout_mcp::{Connection, Era, Greeting, Pending};

use crate::Upstream;
use crate::cache::Cache;
use crate::link::Link;
use crate::upstream::Phase;

/// Some servers announce more tools just after their first list.
const LINGER: Duration = Duration::from_secs(2);

/// The next call after a crash is made to wait, not refused, if the one before crashed too.
const FIRST_CRASH_WAIT: Duration = Duration::from_millis(50);
const MAX_CRASH_WAIT: Duration = Duration::from_secs(1);
const STEADY_TIME: Duration = Duration::from_secs(10);

/// Two instances of a server may want the same port or lock.
const HANDOVER_TIME: Duration = Duration::from_secs(3);

const OTHER_LISTS_GRACE: Duration = Duration::from_millis(100);

/// `predecessor` tells when the server's instance under the last config has gone.
pub(crate) async fn supervise(upstream: Arc<Upstream>, predecessor: Option<CancellationToken>) {
    let _gone = upstream.gone.clone().drop_guard();
    let own = upstream.clone();
    let mut supervisor = Supervisor {
        upstream,
        link: None,
        is_old_sse: false,
        other_lists: None,
        era: None,
        failures: 0,
        crashes: 0,
        last_try: None,
    };
    let retirement = async {
        own.retired.cancelled().await;
        let mut changes = own.shared.changes.subscribe();
        while own.state().leases > 0 {
            changes.changed().await.ok();
        }
    };
    let reason = tokio::select! {
        biased;
        () = own.shared.stopping.cancelled() => "toolscout is stopping",
        () = retirement => "its config has changed",
        () = supervisor.run(predecessor) => "it has stopped",
    };
    supervisor.stop(reason).await;
    if own.retired.is_cancelled() {
        own.state().phase = Phase::Stopped;
        own.update(|state| (state.listing, state.list_due_since) = (None, None));
    }
}

struct Supervisor {
    upstream: Arc<Upstream>,
    link: Option<Link>,
    other_lists: Option<AbortOnDropHandle<()>>,
    era: Option<Era>,
    is_old_sse: bool,
    failures: u32,
    /// How often in a row it has died soon after its start.
    crashes: u32,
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
    async fn run(&mut self, predecessor: Option<CancellationToken>) {
        self.upstream.pin_cached_tools().await;
        if let Some(predecessor) = predecessor {
            timeout(HANDOVER_TIME, predecessor.cancelled()).await.ok();
        }
        loop {
            let turn = self.next_turn().await;
            let reason = match self.start(turn).await {
                Ok(started) => self.keep(&started).await,
                Err(reason) => reason,
            };
            self.stop(&reason).await;
            if let Some(repeats) = self.crashes.checked_sub(2) {
                sleep(
                    FIRST_CRASH_WAIT
                        .saturating_mul(2_u32.saturating_pow(repeats))
                        .min(MAX_CRASH_WAIT),
                )
                .await;
            }
        }
    }

    /// Looks after a running server, and returns why it is to stop.
    async fn keep(&mut self, started: &Started) -> String {
        let upstream = self.upstream.clone();
        // Lingering while others wait for a place would defeat the bound.
        let is_crowded = upstream.shared.starts.available_permits() == 0;
        let started_at = Instant::now();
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
                    self.crashes = 0;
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
                    upstream.log.add(&format!("toolscout: {}", cause.split(';').next().unwrap_or_default()));
                    self.crashes = if started_at.elapsed() < STEADY_TIME { self.crashes.saturating_add(1) } else { 1 };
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
