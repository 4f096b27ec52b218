//! The sessions of one caller's legacy clients.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::client::Client;

/// Few clients say goodbye. One whose session has gone is told so, and opens another.
const IDLE_TIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_SESSIONS: usize = 10_000;

#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<String, (Arc<Client>, Instant)>>);

impl Sessions {
    fn all(&self) -> MutexGuard<'_, HashMap<String, (Arc<Client>, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, client: Arc<Client>) -> std::io::Result<String> {
        let (id, mut all) = (toolscout_http::unguessable()?, self.all());
        let oldest =
            all.values().map(|(_, used)| *used).min().filter(|_| all.len() >= MAX_SESSIONS);
        let is_listening = |client: &Client| {
            client.state().standing.as_ref().is_some_and(|stream| !stream.is_closed())
        };
        all.retain(|_, (client, used)| {
            Some(*used) != oldest && (used.elapsed() < IDLE_TIME || is_listening(client))
        });
        all.insert(id.clone(), (client, Instant::now()));
        Ok(id)
    }

    pub fn get(&self, id: &str) -> Option<Arc<Client>> {
        let mut all = self.all();
        let (client, used) = all.get_mut(id)?;
        *used = Instant::now();
        Some(client.clone())
    }

    pub fn end(&self, id: &str) {
        let ended = self.all().remove(id);
        if let Some((client, _)) = ended {
            client.cancel_all();
            let mut state = client.state();
            state.questions.clear();
            state.standing.take().inspect(|stream| stream.close());
        }
    }
}
