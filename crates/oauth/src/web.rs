//! HTTP requests with bounded answers, whose redirects stay on their origin.

use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use url::Url;

use crate::Error;

pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 1 << 20;

pub(crate) struct Web(reqwest::Client);

pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Null if it is not JSON.
    pub body: Value,
}

impl Web {
    pub fn new() -> Result<Self, Error> {
        let same_origin = toolscout_http::same_origin_if(|_| true);
        let client = toolscout_http::client().redirect(same_origin).timeout(REQUEST_TIMEOUT);
        client.build().map(Self).map_err(|error| Error::Invalid(toolscout_http::describe(error)))
    }

    pub fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        self.0.request(method, url.clone())
    }

    /// Leaves the body unread, which may be an endless stream.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let request =
            request.build().map_err(|error| Error::Invalid(toolscout_http::describe(error)))?;
        let url = request.url().clone();
        self.0.execute(request).await.map_err(|error| unreachable(&url, error))
    }

    pub async fn json(&self, request: RequestBuilder) -> Result<Reply, Error> {
        let mut response = self.send(request.header(ACCEPT, "application/json")).await?;
        let url = response.url().clone();
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| unreachable(&url, error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY_BYTES {
                return Err(Error::invalid(format!("{} sent more than 1 MiB", origin(&url))));
            }
        }
        Ok(Reply {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }
}

impl Reply {
    /// The body, unless it is an OAuth error. Some servers send those with status 200.
    pub fn accepted(self, what: &'static str, secrets: &[&str]) -> Result<Value, Error> {
        let code = match text(&self.body, "error") {
            None if self.status.is_success() => return Ok(self.body),
            Some(code) if !self.is_transient() => code.to_owned(),
            _ => format!("HTTP {}", self.status),
        };
        let description = text(&self.body, "error_description").unwrap_or_default();
        Err(Error::refused(what, &code, description, secrets))
    }

    pub fn is_transient(&self) -> bool {
        self.status.is_server_error() || matches!(self.status.as_u16(), 408 | 429)
    }
}

/// A member that is a string, and not an empty one.
pub(crate) fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// A member that is a list of strings.
pub(crate) fn list(object: &Value, key: &str) -> Option<Vec<String>> {
    Some(object.get(key)?.as_array()?.iter().filter_map(Value::as_str).map(String::from).collect())
}

/// What a message may show of a URL, whose path and query may hold a key.
pub(crate) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

fn unreachable(url: &Url, error: reqwest::Error) -> Error {
    Error::Unreachable { origin: origin(url), reason: toolscout_http::describe(error) }
}
