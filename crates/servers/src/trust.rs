//! A server's pins, as a running pool uses them.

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
        if !self.pins.exists() {
            return self.trust();
        }
        let trust = Arc::new(self.pins.trust());
        if std::mem::replace(&mut self.state().trust, trust.clone()) != trust {
            self.shared.note_change();
        }
        trust
    }

    pub fn always_allows(&self, tool: &str) -> bool {
        self.fresh_trust().always_allows(&self.tenant, tool)
    }

    pub async fn allow_always(&self, tool: &str) {
        let (tenant, tool) = (self.tenant.clone(), tool.to_owned());
        self.edit_pins(move |pins| pins.allow_always(&tenant, &tool)).await;
    }

    pub(crate) async fn pin_new_tools(&self, server: Arc<Server>) {
        let known = server.clone();
        self.edit_pins(move |pins| pins.note(&known)).await;
        // With nowhere to write, what this process has seen must still hold.
        let mut trust = self.pins.trust();
        let mut state = self.state();
        trust.remember(&state.trust, &server, self.pins.exists());
        state.trust = trust.into();
    }

    async fn edit_pins(&self, edit: impl FnOnce(&Pins) -> std::io::Result<()> + Send + 'static) {
        let pins = self.pins.clone();
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || edit(&pins)).await {
            tracing::warn!("{}: cannot store its pins: {error}", self.config.name);
        }
    }
}
