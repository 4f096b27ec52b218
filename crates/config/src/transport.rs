//! How a server is reached, with its variables expanded. `Debug` shows none of it: it holds keys.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    Stdio(Launch),
    Remote(Remote),
}

/// A command line.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Remote {
    pub url: String,
    /// Whether it is known to speak the old HTTP+SSE transport.
    pub is_sse: bool,
    pub headers: BTreeMap<String, String>,
    /// A shell command that prints more headers, as a JSON object.
    pub headers_helper: Option<String>,
    pub oauth: OAuth,
}

/// What a login cannot discover for itself.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub callback_port: Option<u16>,
    pub auth_server_metadata_url: Option<String>,
    pub scopes: Vec<String>,
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").finish_non_exhaustive()
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
