//! A server's pins, as a running pool uses them.

use std::io;
use std::sync::Arc;

use toolscout_search::Server;

use crate::{Pins, Trust, Upstream};

impl Upstream {
    pub fn pins(&self) -> &Pins {
        &self.pins
    }

    /// As it was last read.
    pub fn trust(&self) -> Arc<Trust> {
        self.state().trust.clone()
    }

    /// Reads it again, since `approve` runs in another process.
    pub fn fresh_trust(&self) -> Arc<Trust> {
        let unsaved = self.state().unsaved.clone();
        let trust = Arc::new(self.pins.trust_with(&unsaved));
        if std::mem::replace(&mut self.state().trust, trust.clone()) != trust {
            self.shared.note_change();
        }
        trust
    }

    pub fn always_allows(&self, tool: &str) -> bool {
        self.fresh_trust().always_allows(&self.tenant, tool)
    }

    pub async fn allow_always(&self, tool: &str) {
        let (tenant, own) = (self.tenant.clone(), tool.to_owned());
        if !self.edit_pins(move |pins| pins.allow_always(&tenant, &own)).await {
            self.state().unsaved.allow_always(&self.tenant, tool);
        }
    }

    pub(crate) async fn pin_new_tools(&self, server: &Arc<Server>) {
        let own = server.clone();
        if !self.edit_pins(move |pins| pins.note(&own)).await {
            self.state().unsaved.note_writers(server);
        }
        self.fresh_trust();
    }

    /// A cached list may come from another config's process, and so be new to these pins.
    pub(crate) async fn pin_cached_tools(&self) {
        let is_new =
            |server: &Arc<Server>| !self.pins.exists() || self.trust().lacks_a_writer_of(server);
        if let Some((server, _)) = self.status().listed.filter(|(server, _)| is_new(server)) {
            self.pin_new_tools(&server).await;
        }
    }

    /// Returns whether the change was stored.
    async fn edit_pins(&self, edit: impl FnOnce(&Pins) -> io::Result<()> + Send + 'static) -> bool {
        let pins = self.pins.clone();
        let outcome = tokio::task::spawn_blocking(move || edit(&pins))
            .await
            .unwrap_or_else(|error| Err(error.into()));
        outcome
            .inspect_err(|error| {
                tracing::warn!("{}: cannot store its pins: {error}", self.config.name)
            })
            .is_ok()
    }
}
