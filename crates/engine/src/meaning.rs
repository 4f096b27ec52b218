//! Gives each snapshot its vectors, in the background. Until then its searches are lexical.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout_at};
use toolscout_config::Config;
use toolscout_encoder::{Error, Model, Pace, Source, Store};

use crate::Snapshot;
use crate::search::off_thread;

/// A search waits for this many texts to be encoded: a few changed tools, a tenth of a second.
const FEW_TEXTS: usize = 64;

/// The wait after a failure to get the model. It is four times as long after each further one.
const FIRST_RETRY: Duration = Duration::from_secs(3);
const LAST_RETRY: Duration = Duration::from_secs(3600);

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
    /// Held while the model is fetched. It keeps the last failure to do that.
    fetching: Mutex<Option<Failure>>,
    /// Held for a long encoding, so that none is done twice. No search waits for it.
    encoding: Mutex<()>,
    pub model: OnceLock<Arc<Model>>,
}

#[derive(Clone)]
struct Failure {
    why: String,
    at: Instant,
    wait: Duration,
    /// Whether time alone may mend it.
    may_pass: bool,
}

impl Meaning {
    pub fn new(config: &Config, cache_folder: &Path) -> Option<Arc<Self>> {
        Some(Arc::new(Self {
            name: config.settings.model.clone()?,
            store: Store::new(cache_folder, &config.environment),
            fetching: Mutex::default(),
            encoding: Mutex::default(),
            model: OnceLock::new(),
        }))
    }

    /// Whether the model can be used without a download or a conversion.
    pub fn check(&self) -> Result<bool, Error> {
        Ok(self.open(&Source::parse(&self.name)?).is_some())
    }

    fn open(&self, source: &Source) -> Option<Arc<Model>> {
        let model = self.model.get().cloned().or_else(|| self.store.open(source))?;
        Some(self.model.get_or_init(|| model).clone())
    }

    /// Starts the work for `snapshot`, which ends early if that is dropped.
    pub fn start(
        self: &Arc<Self>,
        snapshot: &Arc<Snapshot>,
        pace: Pace,
    ) -> watch::Receiver<Readiness> {
        let (state, receiver) = watch::channel(Readiness::Checking);
        let (meaning, snapshot) = (self.clone(), Arc::downgrade(snapshot));
        tokio::spawn(async move {
            let Some(model) = meaning.model_in_time(pace, &state).await else { return };
            state.send_replace(match meaning.provide(model, snapshot, pace, &state).await {
                Ok(()) | Err(Error::Cancelled) => Readiness::Hybrid,
                Err(error) => Readiness::Lexical(Some(meaning.report(&error))),
            });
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

    /// In the background a failed download is tried again. Whoever waits gets one outcome.
    async fn model_in_time(
        &self,
        pace: Pace,
        state: &watch::Sender<Readiness>,
    ) -> Option<Arc<Model>> {
        loop {
            let failure = match self.model(state).await {
                Ok(model) => return Some(model),
                Err(failure) => failure,
            };
            state.send_replace(Readiness::Lexical(Some(failure.why)));
            (failure.may_pass && pace == Pace::Background).then_some(())?;
            timeout_at(failure.at + failure.wait, state.closed()).await.err()?;
        }
    }

    async fn model(&self, state: &watch::Sender<Readiness>) -> Result<Arc<Model>, Failure> {
        let progress = |bytes, of| drop(state.send_replace(Readiness::Downloading { bytes, of }));
        let mut last = match self.fetching.try_lock() {
            Ok(last) => last,
            Err(_) => {
                progress(0, 0);
                self.fetching.lock().await
            }
        };
        let is_recent =
            |last: &Failure| self.model.get().is_none() && last.at.elapsed() < last.wait;
        if let Some(recent) = last.clone().filter(is_recent) {
            return Err(recent);
        }
        let fetched = async {
            let source = Source::parse(&self.name)?;
            if let Some(model) = self.open(&source) {
                return Ok(model);
            }
            progress(0, 0);
            let model = self.store.fetch(&source, &progress).await?;
            Ok(self.model.get_or_init(|| model).clone())
        };
        fetched.await.map_err(|error| {
            let may_pass = matches!(error, Error::Download { .. } | Error::RecentlyUnreachable);
            let wait = last.as_ref().map_or(FIRST_RETRY, |last| LAST_RETRY.min(4 * last.wait));
            last.insert(Failure { why: self.report(&error), at: Instant::now(), wait, may_pass })
                .clone()
        })
    }

    /// What is cached, or nearly, needs no turn, and so is not held up by another's encoding.
    async fn provide(
        &self,
        model: Arc<Model>,
        snapshot: Weak<Snapshot>,
        pace: Pace,
        state: &watch::Sender<Readiness>,
    ) -> Result<(), Error> {
        let needs_turn = Arc::new(AtomicBool::new(false));
        let attempt = |has_turn: bool| {
            let (model, snapshot) = (model.clone(), snapshot.clone());
            let (state, needs_turn) = (state.clone(), needs_turn.clone());
            off_thread(move || {
                let snapshot = snapshot.upgrade().ok_or(Error::Cancelled)?;
                let go_on = |texts, of| {
                    if of > FEW_TEXTS {
                        state.send_replace(Readiness::Encoding { texts, of });
                        needs_turn.store(true, Ordering::Relaxed);
                    }
                    (has_turn || of <= FEW_TEXTS) && Arc::strong_count(&snapshot) > 1
                };
                let texts = snapshot.index.texts_for(model.as_ref());
                let vectors = model.vectors(&texts, pace, &go_on)?;
                drop(texts);
                snapshot.index.add_meaning(model, vectors);
                Ok(())
            })
        };
        match attempt(false).await {
            Err(Error::Cancelled) if needs_turn.load(Ordering::Relaxed) => {
                let _turn = self.encoding.lock().await;
                attempt(true).await
            }
            outcome => outcome,
        }
    }
}
