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
    /// The name gives no tool that may be called. The text is written for a model.
    #[error("{0}")]
    UnknownTool(String),
    /// A call was refused or got no result. The text says which, and is written for a model.
    #[error("{0}")]
    Call(String),
    /// The model's backend has failed, and trying again did not or would not help.
    #[error("{message}")]
    Backend {
        /// The HTTP status, if the backend refused the request with one.
        status: Option<u16>,
        /// What went wrong, in the backend's own words if it had any.
        message: String,
    },
    /// The conversation does not fit the model's context, and no summary has made it fit.
    #[error("the conversation does not fit the model's context: {0}")]
    ContextFull(String),
    /// The model was not done after this many turns.
    #[error("the model was not done after {0} turns")]
    MaxTurns(usize),
    /// The model was stopped by the limit on its output or by a filter, or its calls stayed invalid.
    #[error(
        "the model stopped before it was done: at the limit on its output, at a filter, or after too many invalid calls"
    )]
    Unfinished,
    /// The streams or the socket that a toolbox is served on have failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A fault in toolscout itself has ended a query.
    #[error("the query failed inside toolscout")]
    Internal,
    /// An async function was run outside a Tokio runtime.
    #[error("toolscout needs a Tokio runtime, with its I/O and time drivers")]
    NoRuntime,
}

impl Error {
    pub(crate) fn malformed(tool: &toolscout_search::MalformedTool) -> Self {
        Self::Definition(tool.refusal())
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
