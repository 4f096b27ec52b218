use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0:?} is no model: use english, multilingual, none, a hub name such as org/name, or a folder"
    )]
    UnknownModel(String),
    #[error("it is not downloaded, and HF_HUB_OFFLINE is set")]
    Offline,
    #[error("the hub did not answer a few minutes ago; `toolscout model pull` tries again now")]
    RecentlyUnreachable,
    #[error("cannot download {file}: {why}")]
    Download { file: &'static str, why: String, timed_out: bool },
    #[error("{0} is truncated or is not the expected file (its SHA-256 differs)")]
    WrongFile(String),
    #[error("{}: {why}", path.display())]
    File { path: PathBuf, why: String },
    #[error("the tensor {0} is missing, or is no float32 of the size that config.json gives")]
    Tensor(String),
    #[error("the tokenizer gave token {0}, which the model lacks")]
    UnknownToken(u32),
    #[error("encoding was called off")]
    Cancelled,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Thread(#[from] tokio::task::JoinError),
    #[error("{0}")]
    Inference(String),
}

impl Error {
    pub(crate) fn inference(error: impl ToString) -> Self {
        Self::Inference(error.to_string())
    }
}

/// Names the file that an error is about.
pub(crate) fn in_file<E: ToString>(path: &std::path::Path) -> impl Fn(E) -> Error {
    move |why| Error::File { path: path.to_owned(), why: why.to_string() }
}
