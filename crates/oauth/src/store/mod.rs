//! Where one login is kept. It always has a file, which other processes watch; the grant is in the
//! keyring, or else in that file.

mod files;
mod keyring;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolscout_config::{Environment, Remote};

pub(crate) use self::files::Stamp;
use self::keyring::{Keyring, Use};
use crate::Error;
use crate::challenge::Challenge;
use crate::grant::Grant;

const VERSION: u64 = 1;

/// Where a login's tokens are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Keyring,
    File(PathBuf),
}

pub(crate) struct Store {
    file: PathBuf,
    keyring: Keyring,
}

/// The right to change a login.
pub(crate) struct Lock {
    _file: File,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u64,
    /// `None` once the server has ended the login.
    identity: Option<String>,
    /// `None` if it is in the keyring.
    grant: Option<Grant>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    version: u64,
    challenge: Challenge,
}

impl Store {
    pub fn new(state_folder: &Path, remote: &Remote, environment: &Environment) -> Self {
        let key = serde_json::json!([remote.url, remote.oauth.client_id]).to_string();
        let key = blake3::hash(key.as_bytes()).to_hex();
        let file = state_folder.join("logins").join(format!("{}.json", &key[..32]));
        // Named by the file, since two state folders share no lock and must share no entry.
        let account = file.to_string_lossy().into_owned();
        Self { file, keyring: Keyring { account, usage: Use::of(environment) } }
    }

    pub fn stamp(&self) -> Stamp {
        files::stamp(&self.file)
    }

    pub fn identity(&self) -> Option<String> {
        self.record().ok()??.identity
    }

    pub async fn lock(&self) -> Result<Lock, Error> {
        let path = self.file.with_extension("lock");
        Ok(Lock { _file: files::lock(&path).await.map_err(at(&path))? })
    }

    pub async fn load(&self) -> Result<Option<Grant>, Error> {
        Ok(match self.record()? {
            Some(Record { grant: None, .. }) => {
                self.keyring.get().await?.and_then(|bytes| serde_json::from_slice(&bytes).ok())
            }
            record => record.and_then(|record| record.grant),
        })
    }

    /// Stores a new login, in the keyring if there is one.
    pub async fn create(&self, grant: &Grant, _: &Lock) -> Result<Place, Error> {
        self.save(grant, self.keyring.usage == Use::Always).await
    }

    /// Stores a changed login where it was.
    pub async fn update(&self, grant: &Grant, _: &Lock) -> Result<Place, Error> {
        self.save(grant, self.is_in_keyring()).await
    }

    async fn save(&self, grant: &Grant, mut in_keyring: bool) -> Result<Place, Error> {
        let was_in_keyring = self.is_in_keyring();
        if in_keyring && let Err(error) = self.keyring.set(to_json(grant)).await {
            tracing::warn!("keeping the login in a file, since {error}");
            in_keyring = false;
        }
        let record = to_json(&Record {
            version: VERSION,
            identity: grant.is_live().then(|| grant.identity.clone()),
            grant: (!in_keyring).then(|| grant.clone()),
        });
        let path = self.file.clone();
        let write = tokio::task::spawn_blocking(move || files::replace(&path, &record));
        write.await.map_err(|_| Error::Interrupted)?.map_err(at(&self.file))?;
        if was_in_keyring && !in_keyring {
            self.keyring.delete().await.ok();
        }
        Ok(if in_keyring { Place::Keyring } else { Place::File(self.file.clone()) })
    }

    /// The lock file stays: a process that waits on it would otherwise lock a different one.
    pub async fn delete(&self, _: &Lock) -> Result<(), Error> {
        if self.is_in_keyring() {
            self.keyring.delete().await?;
        }
        self.forget_challenge();
        files::remove(&self.file).map_err(at(&self.file))
    }

    fn is_in_keyring(&self) -> bool {
        matches!(self.record(), Ok(Some(Record { grant: None, .. })))
    }

    /// A damaged file counts as no login.
    fn record(&self) -> Result<Option<Record>, Error> {
        let bytes = files::read(&self.file).map_err(at(&self.file))?.unwrap_or_default();
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        match json.get("version").and_then(Value::as_u64) {
            Some(VERSION) => Ok(serde_json::from_value(json).ok()),
            Some(_) => Err(at(&self.file)(io::Error::other(
                "another version of toolscout wrote this login; upgrade, or log in again",
            ))),
            None => Ok(None),
        }
    }

    /// What the server has asked for since the last login.
    pub fn challenge(&self) -> Challenge {
        let bytes = files::read(&self.challenge_file()).ok().flatten().unwrap_or_default();
        let note = serde_json::from_slice::<Note>(&bytes).ok();
        note.filter(|note| note.version == VERSION).map(|note| note.challenge).unwrap_or_default()
    }

    pub fn note_challenge(&self, newer: Challenge) -> Result<(), Error> {
        let known = self.challenge();
        let mut challenge = known.clone();
        challenge.merge(newer);
        if challenge == known {
            return Ok(());
        }
        let path = self.challenge_file();
        files::replace(&path, &to_json(&Note { version: VERSION, challenge })).map_err(at(&path))
    }

    pub fn forget_challenge(&self) {
        files::remove(&self.challenge_file()).ok();
    }

    fn challenge_file(&self) -> PathBuf {
        self.file.with_extension("challenge")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keyring => f.write_str("the system keyring"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("strings and numbers always make JSON")
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |reason| Error::File { path: path.to_owned(), reason }
}
