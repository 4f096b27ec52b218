//! Errors in each provider's shape.

use reqwest::StatusCode;
use toolscout_json::{ObjectWriter, quote};

use super::Dialect;
use crate::Failure;

impl Dialect {
    /// The provider's own shape of an error, with the backend's words if it had any.
    pub fn error_body(self, failure: &Failure) -> String {
        let body = match self {
            Self::Messages => ObjectWriter::new().string("type", "error"),
            _ => ObjectWriter::new(),
        };
        body.raw("error", self.error_object(failure)).finish()
    }

    pub(super) fn error_object(self, failure: &Failure) -> String {
        let kind = match (self, failure.status()) {
            (_, StatusCode::UNAUTHORIZED) => "authentication_error",
            (_, StatusCode::FORBIDDEN) => "permission_error",
            (_, StatusCode::TOO_MANY_REQUESTS) => "rate_limit_error",
            (Self::Messages, StatusCode::NOT_FOUND) => "not_found_error",
            (Self::Messages, StatusCode::PAYLOAD_TOO_LARGE) => "request_too_large",
            (_, status) if status.is_client_error() => "invalid_request_error",
            (Self::Messages, _) => "api_error",
            _ => "server_error",
        };
        let mut error = failure.backend_error().unwrap_or_default();
        error.remove("sequence_number");
        let message = quote(&failure.to_string());
        let defaults = [
            ("type", quote(kind)),
            ("message", message),
            ("param", "null".into()),
            ("code", "null".into()),
        ];
        let lacking = defaults
            .iter()
            .take(if self == Self::Messages { 2 } else { 4 })
            .filter(|(key, _)| error.get(key).is_none());
        lacking
            .fold(ObjectWriter::new().members(&error, &[]), |writer, (key, json)| {
                writer.raw(key, json)
            })
            .finish()
    }
}
