//! Follows edits of the config files.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use toolscout_config::{Config, Error};
use toolscout_servers::Pool;

use crate::Engine;
use crate::meaning::Meaning;

/// One version of the config, and what follows from it. Each links to the next, so that what a
/// call in flight has borrowed from an older one stays valid.
pub(crate) struct Generation {
    pub config: Arc<Config>,
    pub pool: Pool,
    /// `None` if search is to be by words alone.
    pub meaning: Option<Arc<Meaning>>,
    pub next: OnceLock<Box<Generation>>,
}

/// Where an engine's next config comes from.
pub(crate) enum Origin {
    Files {
        paths: Vec<PathBuf>,
        stamps: Vec<Stamp>,
        load: Box<dyn Fn() -> Result<Config, Error> + Send>,
    },
    /// The engine that it is a tenant of.
    Host(Arc<Engine>),
}

pub(crate) type Stamp = Option<(SystemTime, u64)>;
pub(crate) type Following = Mutex<Option<Origin>>;

fn stamp(path: &PathBuf) -> Stamp {
    std::fs::metadata(path)
        .ok()
        .and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
}

impl Engine {
    pub(crate) fn current(&self) -> &Generation {
        let generations =
            std::iter::successors(Some(&self.first), |one| one.next.get().map(Box::as_ref));
        generations.last().unwrap_or(&self.first)
    }

    /// Has [`follow_edits`](Self::follow_edits) take the config from `load` when a file changes.
    pub fn follow(
        &self,
        paths: Vec<PathBuf>,
        load: impl Fn() -> Result<Config, Error> + Send + 'static,
    ) {
        let stamps = paths.iter().map(stamp).collect();
        *self.origin.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Origin::Files { paths, stamps, load: Box::new(load) });
    }

    /// The files that [`follow_edits`](Self::follow_edits) looks at.
    pub fn followed_files(&self) -> Vec<PathBuf> {
        match &*self.origin.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(Origin::Files { paths, .. }) => paths.clone(),
            Some(Origin::Host(host)) => host.followed_files(),
            None => Vec::new(),
        }
    }

    /// Takes up an edit, if there has been one. Without one it costs a `stat` for each file.
    pub fn follow_edits(&self) {
        let mut origin = self.origin.lock().unwrap_or_else(PoisonError::into_inner);
        let old = self.current();
        let (config, pool, meaning) = match &mut *origin {
            Some(Origin::Files { paths, stamps, load })
                if !paths.iter().map(stamp).eq(stamps.iter().copied()) =>
            {
                *stamps = paths.iter().map(stamp).collect();
                let config = match load() {
                    // An editor empties a file before it writes it, and that must not drop a rule.
                    Ok(config) if config.has_empty_file => {
                        return tracing::warn!("keeping the old config: a file is empty");
                    }
                    Ok(config) => Arc::new(config),
                    Err(error) => return tracing::warn!("keeping the old config: {error}"),
                };
                let meaning = match config.settings.model == old.config.settings.model {
                    true => old.meaning.clone(),
                    false => Meaning::new(&config, &old.pool.folders().cache),
                };
                (config.clone(), old.pool.edited(config), meaning)
            }
            Some(Origin::Host(host)) => {
                host.follow_edits();
                let host = host.current();
                if Arc::ptr_eq(&host.config, &old.config) {
                    return;
                }
                (host.config.clone(), old.pool.like(&host.pool), host.meaning.clone())
            }
            _ => return,
        };
        old.next.set(Box::new(Generation { config, pool, meaning, next: OnceLock::new() })).ok();
        self.pool().note_change();
    }
}
