//! Keeps a running server's list current, in memory and on disk.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use toolscout_mcp::ListError;

use super::{Started, Supervisor, write_cache};
use crate::listing::{Listing, list_others, list_tools};
use crate::upstream::Unfinished;

const RELIST_GAP: Duration = Duration::from_millis(50);

const OTHER_LISTS_TIME: Duration = Duration::from_secs(5);

impl Supervisor {
    pub(super) async fn list(&mut self, started: &Started) -> Result<(), ListError> {
        let upstream = self.upstream.clone();
        let limits = upstream.shared.config().settings.limits;
        upstream.state().is_list_outdated = false;
        let tools = list_tools(&started.connection, &started.greeting, &upstream.config, limits);
        let server = Arc::new(self.while_alive(tools).await?);
        upstream.pin_new_tools(&server).await;
        let others =
            upstream.state().listing.as_ref().map(|old| old.others.clone()).unwrap_or_default();
        let listing = Listing {
            server,
            era: started.greeting.era,
            capabilities: started.greeting.capabilities.as_str().into(),
            listed_for: started.declared.clone(),
            others,
            listed_at: SystemTime::now(),
        };
        // Stored first: whoever has seen the tools may rely on the cache being warm.
        let stored = listing.clone();
        write_cache(&upstream, move |cache| cache.store(&stored)).await;
        // Slow prompts or resources must not keep the tools waiting, but do keep the server running.
        let unfinished = Unfinished::new(&upstream);
        self.publish(listing.clone());

        let (connection, greeting) = (started.connection.clone(), started.greeting.clone());
        self.other_lists = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            let others =
                timeout(OTHER_LISTS_TIME, list_others(&connection, &greeting, limits)).await;
            if let Some(others) = others.ok().filter(|others| *others != listing.others) {
                if let Some(current) = &mut upstream.state().listing {
                    current.others.clone_from(&others);
                }
                write_cache(&upstream, move |cache| cache.store(&Listing { others, ..listing }))
                    .await;
            }
            drop(unfinished);
        })));
        Ok(())
    }

    pub(super) async fn relist(&mut self, started: &Started) {
        self.last_try = Some(SystemTime::now());
        match timeout(self.upstream.shared.config().startup.start_timeout, self.list(started)).await
        {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.warn_of_old_list(&error),
            Err(elapsed) => self.warn_of_old_list(&elapsed),
        }
        // A server that announces a change with every list must not spin us.
        if self.upstream.state().is_list_outdated {
            sleep(RELIST_GAP).await;
        }
    }

    pub(super) fn publish(&self, mut listing: Listing) {
        self.upstream.update(|state| {
            if let Some(old) = state.listing.take().filter(|old| old.server == listing.server) {
                listing.server = old.server;
            } else {
                self.upstream.shared.list_version.fetch_add(1, Ordering::Release);
            }
            state.listing = Some(listing);
            state.list_due_since = state.list_due_since.filter(|_| state.is_list_outdated);
        });
    }

    pub(super) fn warn_of_old_list(&self, why: &dyn std::fmt::Display) {
        let config = &self.upstream.config;
        tracing::warn!(
            "{}: keeping its old list: {}",
            config.name,
            config.secrets.redact(&why.to_string())
        );
        self.upstream.update(|state| state.list_due_since = None);
    }
}
