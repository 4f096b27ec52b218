//! The Hugging Face hub, and the cache that its clients share.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Client, Response, StatusCode};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use toolscout_config::Environment;

use crate::Error;
use crate::error::in_file;
use crate::source::{FILES, Pin};

const MAIN: &str = "main";

/// Told how many bytes of how many have come.
pub(crate) type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

#[derive(Clone)]
pub(crate) struct Hub {
    cache: PathBuf,
    endpoint: String,
    token: Option<String>,
    read_timeout: Duration,
    pub is_offline: bool,
}

impl Hub {
    pub fn new(environment: &Environment, fallback: &Path) -> Self {
        let folder = |name, below: &str| Some(Path::new(environment.non_empty(name)?).join(below));
        let cache = folder("HF_HUB_CACHE", "")
            .or_else(|| folder("HF_HOME", "hub"))
            .or_else(|| folder("XDG_CACHE_HOME", "huggingface/hub"))
            .or_else(|| {
                folder(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, ".cache/huggingface/hub")
            });
        let seconds =
            environment.get("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        let offline = environment.get("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        let endpoint = environment.non_empty("HF_ENDPOINT").unwrap_or("https://huggingface.co");
        Self {
            cache: cache.unwrap_or_else(|| fallback.join("hub")),
            endpoint: endpoint.trim_end_matches('/').into(),
            token: environment.non_empty("HF_TOKEN").map(String::from),
            read_timeout: Duration::from_secs(seconds.unwrap_or(30).into()),
            is_offline: ["1", "true", "yes", "on"].contains(&offline.as_str()),
        }
    }

    pub fn repository(&self, name: &str, pin: Option<&'static Pin>) -> Repository {
        let folder = self.cache.join(format!("models--{}", name.replace('/', "--")));
        Repository { hub: self.clone(), name: name.into(), folder, pin }
    }
}

#[derive(Clone)]
pub(crate) struct Repository {
    hub: Hub,
    name: String,
    folder: PathBuf,
    pin: Option<&'static Pin>,
}

impl Repository {
    /// The cached copy of one of [`FILES`], if there is one that can be trusted.
    pub fn cached(&self, file: usize) -> Result<Option<PathBuf>, Error> {
        let main = fs::read_to_string(self.folder.join("refs").join(MAIN)).ok();
        let revisions =
            self.pin.map(|pin| pin.revision).into_iter().chain(main.as_deref().map(str::trim));
        let mut outcome = Ok(None);
        for path in
            revisions.map(|revision| self.path(revision, file)).filter(|path| path.is_file())
        {
            match self.pin {
                Some(pin) if hash_of(&path).map_err(in_file(&path))? != pin.hashes[file] => {
                    outcome = Err(Error::WrongFile(path.display().to_string()));
                }
                _ => return Ok(Some(path)),
            }
        }
        outcome
    }

    fn path(&self, revision: &str, file: usize) -> PathBuf {
        self.folder.join("snapshots").join(revision).join(FILES[file])
    }

    pub async fn download(&self, file: usize, progress: Progress<'_>) -> Result<PathBuf, Error> {
        let failed = |error: reqwest::Error| Error::Download {
            file: FILES[file],
            timed_out: error.is_timeout(),
            why: toolscout_http::describe(error),
        };
        let client =
            toolscout_http::client().read_timeout(self.hub.read_timeout).build().map_err(failed)?;
        let mut response = self
            .request(&client, self.pin.map_or(MAIN, |pin| pin.revision), file)
            .await
            .map_err(failed)?;
        // Some mirrors keep only the main branch. The hash is the same either way.
        if self.pin.is_some()
            && [StatusCode::NOT_FOUND, StatusCode::FORBIDDEN].contains(&response.status())
        {
            response = self.request(&client, MAIN, file).await.map_err(failed)?;
        }
        let mut response = response.error_for_status().map_err(failed)?;
        let revision = self.revision_of(&response)?;
        let path = self.path(&revision, file);
        let folder = path.parent().unwrap_or(&self.folder);
        let mut partial = fs::create_dir_all(folder)
            .and_then(|()| NamedTempFile::new_in(folder))
            .map_err(in_file(folder))?;

        let (total, mut done, mut hash) =
            (response.content_length().unwrap_or(0), 0, Sha256::new());
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            partial.write_all(&chunk).map_err(in_file(&path))?;
            hash.update(&chunk);
            done += chunk.len() as u64;
            progress(done, total);
        }
        if self.pin.is_some_and(|pin| pin.hashes[file] != hex(&hash.finalize())) {
            return Err(Error::WrongFile(format!("the hub's {}", FILES[file])));
        }
        partial.persist(&path).map_err(in_file(&path))?;
        Ok(path)
    }

    async fn request(
        &self,
        client: &Client,
        revision: &str,
        file: usize,
    ) -> reqwest::Result<Response> {
        let request = client
            .get(format!("{}/{}/resolve/{revision}/{}", self.hub.endpoint, self.name, FILES[file]));
        // The two known models are public, so the user's token has no business there.
        match self.hub.token.as_ref().filter(|_| self.pin.is_none()) {
            Some(token) => request.bearer_auth(token).send().await,
            None => request.send().await,
        }
    }

    /// The snapshot that a file belongs in. The first of an unpinned model's files settles it.
    fn revision_of(&self, response: &Response) -> Result<String, Error> {
        let reference = self.folder.join("refs").join(MAIN);
        if let Some(known) =
            self.pin.map(|pin| pin.revision.into()).or_else(|| fs::read_to_string(&reference).ok())
        {
            return Ok(known.trim().to_owned());
        }
        let commit = response.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
        let commit = commit
            .filter(|commit| commit.len() == 40 && commit.bytes().all(|b| b.is_ascii_hexdigit()));
        let commit = commit.unwrap_or(MAIN);
        fs::create_dir_all(self.folder.join("refs"))
            .and_then(|()| fs::write(&reference, commit))
            .map_err(in_file(&reference))?;
        Ok(commit.into())
    }
}

fn hash_of(path: &Path) -> std::io::Result<String> {
    let (mut reader, mut hash) =
        (BufReader::with_capacity(1 << 20, File::open(path)?), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex(&hash.finalize()))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
