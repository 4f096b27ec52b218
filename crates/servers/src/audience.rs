//! Who hears what a server says unasked.

use std::sync::{Arc, Weak};

use tokio::time::Instant;
use toolscout_json::Object;
use toolscout_mcp::{ALL_CAPABILITIES, Caller, Owner, era};

use crate::Upstream;

/// A gateway that uses a server.
pub trait Audience: Send + Sync {
    /// A notification that is about no request and no list.
    fn notified(&self, server: &str, method: &str, params: &Object<'_>);

    /// Its client, if it has just one.
    fn sole_client(&self) -> Option<Arc<dyn Caller>>;
}

impl Upstream {
    pub(crate) fn add_audience(&self, audience: Weak<dyn Audience>) {
        self.state().audiences.push(audience);
    }

    fn audiences(&self) -> Vec<Arc<dyn Audience>> {
        self.state().audiences.iter().filter_map(Weak::upgrade).collect()
    }
}

/// An upstream, as its connection knows it.
pub(crate) struct Ear(pub Weak<Upstream>);

impl Owner for Ear {
    fn notified(&self, method: &str, params: &Object<'_>) {
        let Some(upstream) = self.0.upgrade() else { return };
        if era::LIST_CHANGES.iter().all(|&(.., changed)| changed != method) {
            return upstream
                .audiences()
                .iter()
                .for_each(|audience| audience.notified(&upstream.config.name, method, params));
        }
        upstream.update(|state| {
            state.is_list_outdated = true;
            state.list_due_since.get_or_insert_with(Instant::now);
        });
        upstream.nudge.notify_one();
    }

    fn sole_caller(&self) -> Option<Arc<dyn Caller>> {
        let upstream = self.0.upgrade()?;
        let callers: Vec<_> = upstream.state().callers.values().cloned().collect();
        match (callers.last(), upstream.audiences().as_slice()) {
            (Some(latest), _) => callers
                .iter()
                .all(|other| other.client() == latest.client())
                .then(|| latest.clone()),
            (None, [audience]) => audience.sole_client(),
            (None, _) => None,
        }
    }

    fn capabilities(&self) -> Arc<str> {
        self.0.upgrade().map_or(ALL_CAPABILITIES.into(), |upstream| upstream.shared.capabilities())
    }
}
