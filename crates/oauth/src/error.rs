use std::io;
use std::path::PathBuf;

/// None of these holds a token, a code or a client secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot reach {origin}: {reason}")]
    Unreachable { origin: String, reason: String },
    /// The authorization server said no. `code` is its OAuth error code, or else the HTTP status.
    #[error("{what} was refused: {code}{}", in_brackets(.description))]
    Refused { what: &'static str, code: String, description: String },
    /// A server or a setting breaks the protocol, or one of its safeguards.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot listen on port {port} for the browser's answer: {reason}")]
    Listen { port: u16, reason: io::Error },
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: io::Error },
    #[error("the system keyring cannot be used: {0}")]
    Keyring(String),
    #[error("the login was interrupted")]
    Interrupted,
}

const MAX_QUOTED_CHARS: usize = 300;

impl Error {
    pub(crate) fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid(problem.into())
    }

    /// A server may repeat what it was sent, so `secrets` are taken out of its words.
    pub(crate) fn refused(
        what: &'static str,
        code: &str,
        description: &str,
        secrets: &[&str],
    ) -> Self {
        let clean = |text: &str| {
            let secrets = secrets.iter().filter(|secret| !secret.is_empty());
            quoted(&secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]")))
        };
        Self::Refused { what, code: clean(code), description: clean(description) }
    }

    pub(crate) fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { code, .. } if code == wanted)
    }
}

/// A server's words, made fit for one line of a message.
pub(crate) fn quoted(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).take(MAX_QUOTED_CHARS).collect()
}

fn in_brackets(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" ({text})") }
}
