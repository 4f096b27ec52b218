use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use toolscout_json::Object;

/// Why a request has no reply.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// toolscout's own objection, or a backend that is out of reach or makes no sense.
    #[error("{message}")]
    Own { status: StatusCode, message: String },
    #[error("the backend answered {}: {}", .0.status, self.backend_message())]
    Refused(Box<Refusal>),
    /// The data of an error event in the backend's stream.
    #[error("the backend reported: {}", self.backend_message())]
    Reported(String),
}

/// A backend's error response, whole.
#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self::Own { status, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn broken(why: impl std::fmt::Display) -> Self {
        Self::new(
            StatusCode::BAD_GATEWAY,
            format!("toolscout got no whole reply from the backend: {why}"),
        )
    }

    pub fn ended_early() -> Self {
        Self::broken("its stream ended early")
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::Own { status, .. } => *status,
            Self::Refused(refusal) => refusal.status,
            Self::Reported(_) => StatusCode::BAD_GATEWAY,
        }
    }

    fn backend_text(&self) -> &str {
        match self {
            Self::Own { .. } => "",
            Self::Refused(refusal) => str::from_utf8(&refusal.body).unwrap_or_default(),
            Self::Reported(data) => data,
        }
    }

    /// The object in which the backend describes its error, wherever its dialect puts that.
    pub fn backend_error(&self) -> Option<Object<'_>> {
        let whole = Object::parse(self.backend_text()).ok()?;
        let nested = whole.object("response").unwrap_or_else(|| whole.clone()).object("error");
        nested.or(Some(whole)).filter(|error| error.get("message").is_some())
    }

    fn backend_message(&self) -> String {
        let message = self.backend_error().and_then(|error| error.str("message"));
        message.as_deref().unwrap_or(self.backend_text()).to_owned()
    }

    /// Whether the backend holds a piece of thinking to belong to another conversation.
    pub(crate) fn is_about_signatures(&self) -> bool {
        let text = self.backend_text().to_lowercase();
        self.status().is_client_error()
            && ["signature", "block_binding", "encrypted content", "encrypted_content"]
                .iter()
                .any(|words| text.contains(words))
    }
}
