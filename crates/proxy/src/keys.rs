//! Who may call the proxy, and which key the backend gets.

use axum::http::{HeaderMap, HeaderValue, StatusCode};
use toolscout_http::Token;
use toolscout_llm::{Backend, Dialect, Failure};

/// Carries the token of a caller whose key is for the backend.
pub const TOKEN_HEADER: &str = "x-toolscout-token";
/// Stands before the token in a base URL, for clients that can set no header.
pub const TOKEN_PATH: &str = "/token/";

const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

#[derive(Default)]
pub struct Keys {
    /// A caller must present one of these, unless there are none.
    pub tokens: Vec<Token>,
    /// Replaces the callers' keys.
    pub backend: Option<String>,
}

impl Keys {
    /// Leaves in `headers` the key for the backend and no token of ours. Returns what tells this
    /// caller from others.
    pub(crate) fn admit(
        &self,
        headers: &mut HeaderMap,
        in_path: Option<&str>,
        backend: &Backend,
        dialect: Dialect,
    ) -> Result<Vec<u8>, Failure> {
        let is_ours = |secret: &str| self.tokens.contains(&Token::new(secret.trim()));
        let mut is_admitted = self.tokens.is_empty() || in_path.is_some_and(is_ours);
        let mut caller = in_path.unwrap_or_default().as_bytes().to_vec();
        for name in KEY_HEADERS.into_iter().chain([TOKEN_HEADER]) {
            let values = || headers.get_all(name).iter();
            values().for_each(|value| caller.extend([b"\n", value.as_bytes()].concat()));
            let mut secrets = values().filter_map(|value| value.to_str().ok());
            let has_token = secrets.any(|value| {
                is_ours(value) || value.split_once(' ').is_some_and(|(_, secret)| is_ours(secret))
            });
            is_admitted |= has_token;
            if has_token || name == TOKEN_HEADER || self.backend.is_some() {
                headers.remove(name);
            }
        }
        if !is_admitted {
            let advice = format!(
                "This proxy needs its token: send it as the API key, or in the header {TOKEN_HEADER}."
            );
            return Err(Failure::new(StatusCode::UNAUTHORIZED, advice));
        }
        if let Some(key) = &self.backend {
            for (name, value) in backend.key_headers(dialect, key) {
                headers.insert(name, secret(&value)?);
            }
        }
        Ok(caller)
    }
}

fn secret(text: &str) -> Result<HeaderValue, Failure> {
    let unusable = |_| {
        Failure::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "The proxy's backend key has a character that HTTP forbids.",
        )
    };
    let mut value = HeaderValue::from_str(text).map_err(unusable)?;
    value.set_sensitive(true);
    Ok(value)
}
