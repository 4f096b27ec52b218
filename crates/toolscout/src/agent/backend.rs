use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

/// A model, and the service that runs it.
///
/// The key is that from [`key`](Self::key), else `TOOLSCOUT_BACKEND_KEY`, else `ANTHROPIC_API_KEY`
/// or `OPENAI_API_KEY` at that provider's own address and nowhere else.
///
/// ```
/// use toolscout::{Api, Backend, Load};
///
/// let claude = Backend::new("https://api.anthropic.com", "claude-sonnet-4-6").max_tokens(16_000);
/// let local = Backend::new("http://localhost:8000", "qwen3")
///     .api(Api::Responses)
///     .load(Load::Append)
///     .key("secret")
///     .header("x-team", "search")
///     .param("temperature", 0.2);
/// assert!(!format!("{claude:?} {local:?}").contains("secret"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Backend {
    pub(super) url: String,
    pub(super) model: String,
    pub(super) api: Option<Api>,
    pub(super) load: Option<Load>,
    pub(super) key: Option<String>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) params: BTreeMap<String, Value>,
    pub(super) max_tokens: Option<usize>,
}

/// The protocol of a [`Backend`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// Anthropic Messages. The default at `api.anthropic.com`.
    Messages,
    /// OpenAI Responses. The default at `api.openai.com`.
    Responses,
    /// OpenAI Chat Completions. The default elsewhere.
    Chat,
}

/// How a tool that a search has found reaches the model. See [`Backend`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Load {
    /// As a reference that the backend expands. The default at Anthropic's and OpenAI's own
    /// addresses. If the backend refuses it, the conversation goes on with [`Wrap`](Self::Wrap).
    Native,
    /// As a signature, to be called through one fixed tool. It works everywhere and keeps the
    /// prompt cache, and is the default elsewhere.
    Wrap,
    /// At the end of the request's tools, for small models. Each load costs the prompt cache.
    Append,
}

impl Backend {
    /// The model named `model` at a base URL, with or without `/v1`.
    pub fn new(url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            model: model.into(),
            api: None,
            load: None,
            key: None,
            headers: Vec::new(),
            params: BTreeMap::new(),
            max_tokens: None,
        }
    }

    /// The protocol to speak.
    pub fn api(self, api: Api) -> Self {
        Self { api: Some(api), ..self }
    }

    /// How found tools reach the model.
    pub fn load(self, load: Load) -> Self {
        Self { load: Some(load), ..self }
    }

    /// The API key.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets a header on every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets a member of every request's body, such as `temperature` or `thinking`. `null` leaves
    /// out one that toolscout would send. The history and the tools cannot be set.
    pub fn param(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.params.insert(name.into(), value.into());
        self
    }

    /// The most tokens in one reply. Only Messages needs it, and has a default: 8,192, or a fifth
    /// of the context window if that is less.
    pub fn max_tokens(self, tokens: usize) -> Self {
        Self { max_tokens: Some(tokens), ..self }
    }
}

/// Its URL and its headers may hold keys too.
impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("model", &self.model).finish_non_exhaustive()
    }
}
