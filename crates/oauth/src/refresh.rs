//! A process's view of a stored grant, and the one refresh that all processes share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::RwLock;

use crate::Error;
use crate::client::Source;
use crate::grant::{Access, Grant};
use crate::store::{Lock, Stamp, Store};
use crate::web::Web;

/// After a failed refresh, a token that still works is used this long before the next try.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);

/// Read-locked from when a refresh token is sent until its successor is stored.
static IN_FLIGHT: RwLock<()> = RwLock::const_new(());

/// Waits for the refreshes that are under way. Call it before the process exits: the server may
/// have replaced a refresh token already, and its answer holds the only copy of the new one.
pub async fn finish_refreshes() {
    drop(IN_FLIGHT.write().await);
}

pub(crate) struct Keeper {
    pub store: Store,
    /// It wins over the stored one, so that changing it needs no login.
    configured_secret: Option<String>,
    memory: Mutex<Memory>,
    /// Keeps this process's own callers from all polling the file lock.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Memory {
    /// Of the file, when `grant` was current.
    stamp: Stamp,
    grant: Option<Arc<Grant>>,
    /// Whether `grant` is newer than the store, which could not be written.
    is_unsaved: bool,
    failed_at: Option<Instant>,
}

impl Keeper {
    pub fn new(store: Store, configured_secret: Option<String>) -> Self {
        Self { store, configured_secret, memory: Mutex::default(), turn: Default::default() }
    }

    pub async fn token(self: &Arc<Self>) -> Result<Option<String>, Error> {
        let Some(grant) = self.current().await? else { return Ok(None) };
        let Some(access) = &grant.access else { return self.replace(None).await };
        let is_pausing =
            || self.memory().failed_at.is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE);
        if self.memory().is_unsaved && !is_pausing() {
            self.replace(None).await.ok();
        }
        let must_do = || !access.has_expired() && (grant.refresh_token.is_none() || is_pausing());
        if !access.is_due() || must_do() {
            return Ok(Some(access.token.clone()));
        }
        match self.replace(Some(access.clone())).await {
            Err(error) if !access.has_expired() => {
                tracing::debug!("a token could not be refreshed early: {error}");
                Ok(Some(access.token.clone()))
            }
            outcome => outcome,
        }
    }

    pub async fn renew(self: &Arc<Self>, rejected: &str) -> Result<Option<String>, Error> {
        let Some(grant) = self.current().await? else { return Ok(None) };
        self.replace(grant.access.clone().filter(|access| access.token == rejected)).await
    }

    /// From memory, unless the file has changed.
    async fn current(&self) -> Result<Option<Arc<Grant>>, Error> {
        let stamp = self.store.stamp();
        if let Memory { stamp: known, grant: Some(grant), .. } = &*self.memory()
            && *known == stamp
        {
            return Ok(Some(grant.clone()).filter(|grant| grant.is_live()));
        }
        let grant = self.store.load().await?.map(Arc::new);
        // A refresh that ended meanwhile knows better.
        let mut memory = self.memory();
        if !(memory.is_unsaved && memory.stamp == stamp) {
            *memory = Memory { stamp, grant, ..Memory::default() };
        }
        Ok(memory.grant.clone().filter(|grant| grant.is_live()))
    }

    /// A token other than `spent`. It is got in a task of its own, which outlives its caller.
    async fn replace(self: &Arc<Self>, spent: Option<Access>) -> Result<Option<String>, Error> {
        tracing::debug!("a new token is needed");
        let (keeper, asked_at) = (self.clone(), Instant::now());
        let task = tokio::spawn(async move {
            let _turn = keeper.turn.lock().await;
            let lock = keeper.store.lock().await?;
            keeper.replace_locked(spent, asked_at, &lock).await
        });
        task.await.map_err(|_| Error::Interrupted)?
    }

    async fn replace_locked(
        &self,
        spent: Option<Access>,
        asked_at: Instant,
        lock: &Lock,
    ) -> Result<Option<String>, Error> {
        // Callers that queued behind a failing refresh do not each wait out their own.
        let has_just_failed = self.memory().failed_at.is_some_and(|at| at > asked_at);
        let Some(before) = self.reread(lock).await? else { return Ok(None) };
        if let Some(access) = &before.access
            && Some(access) != spent.as_ref()
            && !access.has_expired()
        {
            return Ok(Some(access.token.clone()));
        }
        let Some(refresh_token) = &before.refresh_token else { return Ok(None) };
        if has_just_failed {
            return Err(Error::invalid("the login could not be refreshed; try again"));
        }

        let web = Web::new()?;
        let _in_flight = IN_FLIGHT.read().await;
        let mut grant = Grant::clone(&before);
        if grant.client.source == Source::Configured && self.configured_secret.is_some() {
            grant.client.secret.clone_from(&self.configured_secret);
        }
        let fields = [("grant_type", "refresh_token"), ("refresh_token", refresh_token.as_str())];
        let mut outcome = grant.obtain(&web, "the token refresh", &fields).await;
        if let Err(error) = &outcome
            && ends_login(error, &grant)
        {
            tracing::info!("{error}");
            (grant.access, grant.refresh_token, outcome) = (None, None, Ok(()));
        }
        let token = grant.access.as_ref().map(|access| access.token.clone());
        if outcome.is_ok() || grant.refresh_token != before.refresh_token {
            self.keep(Arc::new(grant), lock).await;
        }
        outcome.inspect_err(|_| self.memory().failed_at = Some(Instant::now()))?;
        Ok(token)
    }

    /// The newest grant: another process may have refreshed it while we waited for the lock.
    async fn reread(&self, lock: &Lock) -> Result<Option<Arc<Grant>>, Error> {
        let stamp = self.store.stamp();
        let unsaved = {
            let memory = self.memory();
            memory.grant.clone().filter(|_| memory.is_unsaved && memory.stamp == stamp)
        };
        if let Some(grant) = unsaved {
            self.keep(grant.clone(), lock).await;
            return Ok(Some(grant));
        }
        let grant = self.store.load().await?.map(Arc::new);
        let mut memory = self.memory();
        *memory = Memory { stamp, grant: grant.clone(), is_unsaved: false, ..*memory };
        Ok(grant)
    }

    /// What cannot be stored stays in memory, and is stored later.
    async fn keep(&self, grant: Arc<Grant>, lock: &Lock) {
        let saved = self.store.update(&grant, lock).await;
        let saved = saved.inspect_err(|error| tracing::warn!("cannot store a login: {error}"));
        *self.memory() = Memory {
            stamp: self.store.stamp(),
            grant: Some(grant),
            is_unsaved: saved.is_err(),
            failed_at: saved.is_err().then(Instant::now),
        };
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether only a new login can help. A configured client's fault is mended in the config instead.
fn ends_login(error: &Error, grant: &Grant) -> bool {
    let is_client_unknown =
        error.has_code("invalid_client") || error.has_code("unauthorized_client");
    error.has_code("invalid_grant")
        || (is_client_unknown && grant.client.source == Source::Registered)
}
