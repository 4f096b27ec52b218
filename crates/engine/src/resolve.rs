use std::sync::Arc;

use tokio::time::Instant;
use toolscout_search::{Resolution, names};
use toolscout_servers::Upstream;

use crate::{Engine, Snapshot};

impl Engine {
    /// The servers that `name` could be the full name of a tool of.
    pub(crate) fn possible_owners(&self, name: &str) -> impl Iterator<Item = &Upstream> {
        let servers = self.pool().servers().iter().map(Arc::as_ref);
        servers.filter(move |server| {
            !server.config().is_prefixed || names::may_belong_to(name, &server.config().name)
        })
    }

    /// What `name` means, once the servers that it could concern have given their lists or
    /// `deadline` has passed.
    pub(crate) async fn resolve(
        &self,
        name: &str,
        deadline: Instant,
    ) -> (Arc<Snapshot>, Resolution) {
        let attempt = || {
            let snapshot = self.snapshot();
            let resolution = snapshot.catalog().resolve(name);
            (snapshot, resolution)
        };
        let (snapshot, resolution) = attempt();
        let is_full_name = |id| name.ends_with(snapshot.catalog()[id].name());
        if matches!(resolution, Resolution::Tool(id) if is_full_name(id))
            || resolution == Resolution::Denied
        {
            return (snapshot, resolution);
        }
        let is_found = || attempt().1 != Resolution::Unknown;
        let owners: Vec<_> = self.possible_owners(name).collect();
        if owners.is_empty() || is_found() {
            // A server that is still starting may have this bare name too.
            self.wait_briefly(self.config().settings.search_wait).await;
        }
        for owner in owners
            .iter()
            .filter(|owner| owner.status().listed.is_none() || owner.was_listed_for_another())
        {
            if !is_found() {
                tokio::time::timeout_at(deadline, owner.lease(None)).await.ok();
            }
        }
        let could_have_it = |server: &Upstream| {
            owners.is_empty() || owners.iter().any(|&owner| std::ptr::eq(owner, server))
        };
        self.wait_for(deadline, could_have_it, is_found).await;
        attempt()
    }
}
