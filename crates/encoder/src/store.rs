//! Gets a model from its source into the form that inference maps, once.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::spawn_blocking;
use toolscout_config::Environment;

use crate::error::in_file;
use crate::hub::{Hub, Progress, Repository};
use crate::source::FILES;
use crate::{Error, Model, Source, weights};

/// Changes whenever the same files would give other vectors.
const FORMAT_VERSION: u32 = 2;

/// Where the network swallows requests, every command would otherwise wait for a timeout.
const RETRY_AFTER_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
    hub: Hub,
}

impl Store {
    pub fn new(cache_folder: &Path, environment: &Environment) -> Self {
        Self { folder: cache_folder.join("models"), hub: Hub::new(environment, cache_folder) }
    }

    /// The model, if it has been prepared before. This reads no weights.
    pub fn open(&self, source: &Source) -> Option<Arc<Model>> {
        Model::open(&self.prepared(source, &self.local_files(source)?).ok()?).ok()
    }

    /// Like [`pull`](Self::pull), unless that has just timed out.
    pub async fn fetch(
        &self,
        source: &Source,
        progress: Progress<'_>,
    ) -> Result<Arc<Model>, Error> {
        let mark = self.folder.join("timed-out");
        let since = fs::metadata(&mark).and_then(|mark| mark.modified()).ok();
        let may_download =
            since.and_then(|time| time.elapsed().ok()).is_none_or(|age| age > RETRY_AFTER_TIMEOUT);
        let outcome = self.get(source, may_download, progress).await;
        if let Err(Error::Download { timed_out: true, .. }) = outcome {
            fs::create_dir_all(&self.folder).and_then(|()| fs::write(mark, "")).ok();
        }
        outcome
    }

    /// Checks the model's files, downloads those that are missing or wrong, and prepares it.
    pub async fn pull(&self, source: &Source, progress: Progress<'_>) -> Result<Arc<Model>, Error> {
        self.get(source, true, progress).await
    }

    async fn get(
        &self,
        source: &Source,
        may_download: bool,
        progress: Progress<'_>,
    ) -> Result<Arc<Model>, Error> {
        let (repository, pin) = match source {
            Source::Folder(folder) => {
                return self.prepare(source, FILES.map(|file| folder.join(file))).await;
            }
            Source::Hub { repository, pin } => (self.hub.repository(repository, *pin), pin),
        };
        let mut files = FILES.map(PathBuf::from);
        for (number, file) in files.iter_mut().enumerate() {
            *file = self.hub_file(&repository, number, may_download, progress).await?;
        }
        // With no hash to go by, a cached file shows that it is damaged only when it is read.
        let mut may_refetch = [pin.is_none() && may_download && !self.hub.is_offline; FILES.len()];
        loop {
            let outcome = self.prepare(source, files.clone()).await;
            let Err(Error::File { path, .. }) = &outcome else { return outcome };
            match files.iter().position(|file| file == path) {
                Some(damaged) if std::mem::take(&mut may_refetch[damaged]) => {
                    files[damaged] = repository.download(damaged, progress).await?;
                }
                _ => return outcome,
            }
        }
    }

    async fn hub_file(
        &self,
        repository: &Repository,
        file: usize,
        may_download: bool,
        progress: Progress<'_>,
    ) -> Result<PathBuf, Error> {
        let own = repository.clone();
        match spawn_blocking(move || own.cached(file)).await? {
            Ok(Some(path)) => Ok(path),
            Err(wrong) if self.hub.is_offline || !may_download => Err(wrong),
            Ok(None) if self.hub.is_offline => Err(Error::Offline),
            Ok(None) if !may_download => Err(Error::RecentlyUnreachable),
            Ok(None) => repository.download(file, progress).await,
            Err(wrong) => {
                tracing::warn!("{wrong}; fetching it again");
                repository.download(file, progress).await
            }
        }
    }

    async fn prepare(&self, source: &Source, files: [PathBuf; 3]) -> Result<Arc<Model>, Error> {
        let (path, folder) = (self.prepared(source, &files)?, self.folder.clone());
        spawn_blocking(move || {
            let checked = || Model::open(&path).and_then(|model| model.load().map(|()| model));
            checked().or_else(|_| {
                fs::create_dir_all(&folder).map_err(in_file(&folder))?;
                let partial = tempfile::NamedTempFile::new_in(&folder).map_err(in_file(&folder))?;
                weights::quantize(&files, partial.path())?;
                partial.persist(&path).map_err(in_file(&path))?;
                checked().inspect_err(|_| drop(fs::remove_file(&path)))
            })
        })
        .await?
    }

    /// What [`prepared`](Self::prepared) goes by, without reading or fetching anything.
    fn local_files(&self, source: &Source) -> Option<Vec<PathBuf>> {
        match source {
            Source::Folder(folder) => Some(FILES.map(|file| folder.join(file)).into()),
            Source::Hub { pin: Some(_), .. } => Some(Vec::new()),
            Source::Hub { repository, pin: None } => {
                let repository = self.hub.repository(repository, None);
                (0..FILES.len()).map(|file| repository.cached(file).ok()?).collect()
            }
        }
    }

    /// Named for its files: by their hashes where those are known, else by size and time.
    fn prepared(&self, source: &Source, files: &[PathBuf]) -> Result<PathBuf, Error> {
        let stamp = |path: &PathBuf| {
            let metadata = fs::metadata(path).map_err(in_file(path))?;
            Ok(format!("{path:?} {} {:?}", metadata.len(), metadata.modified().ok()))
        };
        let identity = match source {
            Source::Hub { pin: Some(pin), .. } => pin.hashes.concat(),
            _ => files.iter().map(stamp).collect::<Result<_, Error>>()?,
        };
        let key = blake3::hash(format!("{FORMAT_VERSION} {identity}").as_bytes()).to_hex();
        Ok(self.folder.join(format!("{}.safetensors", &key[..32])))
    }
}
