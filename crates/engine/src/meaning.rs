//! Gives each snapshot its vectors, in the background. Until then its searches are lexical.

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::Instant;
use toolscout_config::Config;
use toolscout_encoder::{Error, Model, Pace, Source, Store};

use crate::Snapshot;
use crate::search::off_thread;

/// A search waits for this many texts to be encoded: a few changed tools, a tenth of a second.
const FEW_TEXTS: usize = 64;

const RETRY_AFTER: Duration = Duration::from_secs(600);

/// How far a snapshot is from searching by meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// Reading the caches, which is quick enough for a search to wait for.
    Checking,
    Downloading {
        bytes: u64,
        of: u64,
    },
    Encoding {
        texts: usize,
        of: usize,
    },
    Hybrid,
    /// For this reason, unless the user chose it.
    Lexical(Option<String>),
}

impl Readiness {
    pub fn is_settled(&self) -> bool {
        matches!(self, Self::Hybrid | Self::Lexical(_))
    }
}

pub(crate) struct Meaning {
    name: String,
    store: Store,
    /// Held for a whole job, so that no text is encoded twice. It keeps the last failure.
    turn: Mutex<Option<(Instant, String)>>,
    pub model: std::sync::OnceLock<Arc<Model>>,
}

impl Meaning {
    pub fn new(config: &Config, cache_folder: &Path) -> Option<Arc<Self>> {
        let name = config.settings.model.clone()?;
        let store = Store::new(cache_folder, &config.environment);
        Some(Arc::new(Self { name, store, turn: Mutex::default(), model: Default::default() }))
    }

    /// Whether the model can be used without a download or a conversion.
    pub fn check(&self) -> Result<bool, Error> {
        Ok(self.store.open(&Source::parse(&self.name)?).is_some())
    }

    /// Starts the work for `snapshot`, which ends early if that is dropped.
    pub fn start(
        self: &Arc<Self>,
        snapshot: &Arc<Snapshot>,
        pace: Pace,
    ) -> watch::Receiver<Readiness> {
        let is_behind_a_download = self.model.get().is_none() && self.turn.try_lock().is_err();
        let (state, receiver) = watch::channel(match is_behind_a_download {
            true => Readiness::Downloading { bytes: 0, of: 0 },
            false => Readiness::Checking,
        });
        let (meaning, snapshot) = (self.clone(), Arc::downgrade(snapshot));
        tokio::spawn(async move {
            let mut failure = meaning.turn.lock().await;
            if failure.as_ref().is_none_or(|(at, _)| at.elapsed() > RETRY_AFTER) {
                *failure = match meaning.provide(snapshot, pace, &state).await {
                    Ok(()) | Err(Error::Cancelled) => None,
                    Err(error) => Some((Instant::now(), meaning.report(&error))),
                };
            }
            state.send_replace(
                failure.clone().map_or(Readiness::Hybrid, |(_, why)| Readiness::Lexical(Some(why))),
            );
        });
        receiver
    }

    fn report(&self, error: &Error) -> String {
        let why = format!("the model {} is unavailable: {error}", self.name);
        match error {
            Error::Offline => tracing::info!("searching by words alone; {why}"),
            _ => tracing::warn!("searching by words alone; {why}"),
        }
        why
    }

    async fn provide(
        &self,
        snapshot: Weak<Snapshot>,
        pace: Pace,
        state: &watch::Sender<Readiness>,
    ) -> Result<(), Error> {
        let model = self.model(state).await?;
        let snapshot = snapshot.upgrade().ok_or(Error::Cancelled)?;
        let state = state.clone();
        off_thread(move || {
            let go_on = |texts, of| {
                if of > FEW_TEXTS {
                    state.send_replace(Readiness::Encoding { texts, of });
                }
                Arc::strong_count(&snapshot) > 1
            };
            let vectors = model.vectors(&snapshot.index.texts_for(model.as_ref()), pace, &go_on)?;
            snapshot.index.add_meaning(model, vectors);
            Ok(())
        })
        .await
    }

    async fn model(&self, state: &watch::Sender<Readiness>) -> Result<Arc<Model>, Error> {
        if let Some(model) = self.model.get() {
            return Ok(model.clone());
        }
        let source = Source::parse(&self.name)?;
        let progress = |bytes, of| drop(state.send_replace(Readiness::Downloading { bytes, of }));
        let model = match self.store.open(&source) {
            Some(model) => model,
            None => {
                progress(0, 0);
                self.store.fetch(&source, &progress).await?
            }
        };
        Ok(self.model.get_or_init(|| model).clone())
    }
}
