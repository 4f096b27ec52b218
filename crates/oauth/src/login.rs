use std::path::Path;
use std::sync::Arc;

use toolscout_config::{Environment, Remote};

use crate::challenge::Challenge;
use crate::flow::Overrides;
use crate::refresh::Keeper;
use crate::store::Store;
use crate::{Attempt, Error};

/// One remote server's login, known by the server's URL and configured client id.
pub struct Login {
    remote: Remote,
    overrides: Overrides,
    keeper: Arc<Keeper>,
}

/// What a logout did.
#[derive(Debug)]
pub enum LoggedOut {
    /// There was no login.
    Already,
    /// The server offers no revocation.
    Deleted,
    Revoked,
    /// The login is deleted, but its tokens may still be valid.
    NotRevoked(Error),
}

impl Login {
    /// Does no I/O.
    pub fn new(state_folder: &Path, remote: &Remote, environment: &Environment) -> Self {
        let store = Store::new(state_folder, remote, environment);
        let secret = remote.oauth.client_secret.clone().filter(|secret| !secret.is_empty());
        Self {
            remote: remote.clone(),
            overrides: Overrides::read(environment),
            keeper: Arc::new(Keeper::new(store, secret)),
        }
    }

    /// Changes with each login, but not with a refresh. It is no secret, and needs no keyring.
    pub fn identity(&self) -> Option<String> {
        self.keeper.store.identity()
    }

    /// The access token, refreshed if it is near its end. `None` means that a login is needed.
    pub async fn token(&self) -> Result<Option<String>, Error> {
        self.keeper.token().await
    }

    /// A token in place of one that the server has `rejected`: another process's newer one, or
    /// else a refreshed one. `None` means that a login is needed.
    pub async fn renew(&self, rejected: &str) -> Result<Option<String>, Error> {
        self.keeper.renew(rejected).await
    }

    /// Remembers what a 401 or 403 asked for, for the next login.
    pub fn note_challenge(&self, www_authenticate: &str) {
        if let Err(error) = self.keeper.store.note_challenge(Challenge::parse(www_authenticate)) {
            tracing::warn!("cannot note what a server asked for: {error}");
        }
    }

    /// Finds the authorization server, registers if need be, and listens for the browser.
    pub async fn begin(&self) -> Result<Attempt<'_>, Error> {
        Attempt::begin(&self.keeper.store, &self.remote, &self.overrides).await
    }

    /// Deletes the login, then asks the server to revoke it.
    pub async fn log_out(&self) -> Result<LoggedOut, Error> {
        let store = &self.keeper.store;
        let lock = store.lock().await?;
        let grant = store.load().await;
        store.delete(&lock).await?;
        drop(lock);
        let revocation = match grant {
            Ok(Some(grant)) if grant.is_live() => grant.revoke().await,
            Ok(_) => return Ok(LoggedOut::Already),
            Err(error) => Err(error),
        };
        Ok(match revocation {
            Ok(true) => LoggedOut::Revoked,
            Ok(false) => LoggedOut::Deleted,
            Err(error) => LoggedOut::NotRevoked(error),
        })
    }
}
