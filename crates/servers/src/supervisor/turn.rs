//! When a stopped server is to start: for a caller, for its first list, or for a stale one.

use std::fs::File;
use std::future::pending;
use std::time::{Duration, SystemTime};

use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::Supervisor;

pub(super) const LIST_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

const REFRESH_RETRY: Duration = Duration::from_secs(60 * 60);

const LOCK_POLL: Duration = Duration::from_millis(500);

/// A start gives up its place in the queue after this, so that hung servers hold up no others.
const PLACE_TIME: Duration = Duration::from_secs(2);

/// What a start holds until it has ended.
#[derive(Default)]
pub(super) struct Turn {
    _place: Option<AbortOnDropHandle<()>>,
    _refresh_lock: Option<File>,
}

impl Supervisor {
    pub(super) async fn next_turn(&self) -> Turn {
        let is_first_list = self.last_try.is_none() && self.upstream.state().listing.is_none();
        // A caller goes ahead of the queue.
        tokio::select! {
            biased;
            () = self.wanted() => Turn::default(),
            turn = self.turn_in_queue(), if is_first_list => turn,
            turn = self.turn_to_refresh() => turn,
        }
    }

    async fn wanted(&self) {
        while !self.upstream.state().is_wanted {
            self.upstream.nudge.notified().await;
        }
    }

    async fn turn_in_queue(&self) -> Turn {
        let place = self.upstream.shared.starts.clone().acquire_owned().await;
        let holder = tokio::spawn(async move {
            sleep(PLACE_TIME).await;
            drop(place);
        });
        Turn { _place: Some(AbortOnDropHandle::new(holder)), _refresh_lock: None }
    }

    async fn turn_to_refresh(&self) -> Turn {
        loop {
            match self.fresh_for() {
                Some(time) => sleep(time).await,
                None => pending().await,
            }
            let turn = self.turn_in_queue().await;
            let Some(cache) = &self.upstream.cache else { return turn };
            let Some(lock) = cache.lock() else {
                drop(turn);
                sleep(LOCK_POLL).await;
                continue;
            };
            // Another process may have done the work, or failed at it, in the meantime.
            if let Some(listing) = cache.load(&self.upstream.config) {
                self.publish(listing);
                self.upstream.pin_cached_tools().await;
            }
            if self.fresh_for().is_some_and(|time| !time.is_zero()) {
                continue;
            }
            match cache
                .failed_at()
                .and_then(|failed| REFRESH_RETRY.checked_sub(failed.elapsed().ok()?))
            {
                Some(time) => {
                    drop((turn, lock));
                    sleep(time).await;
                }
                None => return Turn { _refresh_lock: lock, ..turn },
            }
        }
    }

    /// How long the list stays fresh. One from the future means that the clock was set back.
    pub(super) fn fresh_for(&self) -> Option<Duration> {
        let left = |since: SystemTime, lifetime: Duration| match since.elapsed() {
            Ok(age) => lifetime.saturating_sub(age),
            Err(ahead) if ahead.duration() < REFRESH_RETRY => lifetime,
            Err(_) => Duration::ZERO,
        };
        let listed_at = self.upstream.state().listing.as_ref()?.listed_at;
        let retry_in = self.last_try.map(|tried| left(tried, REFRESH_RETRY));
        Some(left(listed_at, LIST_LIFETIME).max(retry_in.unwrap_or_default()))
    }
}
