/// What can go wrong in this crate. Its text never holds a key.
///
/// ```
/// use toolscout::{Error, Index};
///
/// assert!(matches!(Index::from_json("{"), Err(Error::Definition(_))));
/// assert!(matches!(Index::new().search("regex:(", 5), Err(Error::Query(_))));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool's definition, or a list of them, cannot be used.
    #[error("{0}")]
    Definition(String),
    /// A search query cannot be run. The text is written for a model.
    #[error("{0}")]
    Query(String),
    /// A config, an option or an environment variable is wrong.
    #[error("{0}")]
    Config(String),
    /// The model that searches by meaning cannot be fetched or run.
    #[error("the search model is unavailable: {0}")]
    Encoder(String),
    /// An async function was run outside a Tokio runtime.
    #[error("toolscout needs a Tokio runtime, with its I/O and time drivers")]
    NoRuntime,
}

impl Error {
    pub(crate) fn malformed(tool: &toolscout_search::MalformedTool) -> Self {
        Self::Definition(tool.to_string().replace("is skipped", "is invalid"))
    }

    #[cfg(feature = "meaning")]
    pub(crate) fn config(problem: impl std::fmt::Display) -> Self {
        Self::Config(problem.to_string())
    }

    #[cfg(feature = "meaning")]
    pub(crate) fn check_runtime() -> Result<(), Self> {
        tokio::runtime::Handle::try_current().map(drop).map_err(|_| Self::NoRuntime)
    }
}
