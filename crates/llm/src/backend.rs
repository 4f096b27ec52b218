//! The model backend, and one request's way to it.

use bytes::{Bytes, BytesMut};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, Response};
use toolscout_http::describe;
use url::{Host, Url};

use crate::{Dialect, Failure, Refusal};

#[derive(Clone)]
pub struct Backend {
    client: Client,
    /// Ends in its version, such as `/v1`.
    base: Url,
    message_bytes: usize,
}

/// An address at the backend, and the headers to send there.
pub struct Link {
    backend: Backend,
    url: Url,
    headers: HeaderMap,
}

fn parse(url: &str) -> Result<Url, String> {
    let url = Url::parse(url.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or_else(|| "expected a URL such as http://localhost:8000".into())
}

impl Backend {
    /// Takes a base URL, with or without `/v1`. No reply may pass `message_bytes`.
    pub fn new(url: &str, message_bytes: usize) -> Result<Self, String> {
        let mut base = parse(url)?;
        let path = base.path().trim_end_matches('/').to_owned();
        let is_version = |segment: &str| {
            segment
                .strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        base.set_path(&if path.split('/').any(is_version) { path } else { path + "/v1" });
        let is_local = match base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        };
        let builder = toolscout_http::client().redirect(toolscout_http::same_origin_only());
        // A web proxy cannot reach this machine, and has no business seeing the key.
        let builder = if is_local { builder.no_proxy() } else { builder };
        Ok(Self { client: builder.build().map_err(describe)?, base, message_bytes })
    }

    /// Whether `url` can be a backend's.
    pub fn check(url: &str) -> Result<(), String> {
        parse(url).map(drop)
    }

    /// Whether its URL holds a password or a query, either of which may be a key.
    pub fn has_credentials(&self) -> bool {
        !self.base.username().is_empty()
            || self.base.password().is_some()
            || self.base.query().is_some()
    }

    /// The headers that carry `key`. Anthropic takes one of its own, and most servers that speak
    /// its API take a bearer token.
    pub fn key_headers(&self, dialect: Dialect, key: &str) -> Vec<(&'static str, String)> {
        let is_messages = dialect == Dialect::Messages;
        let is_anthropic = is_messages && self.base.host_str() == Some("api.anthropic.com");
        let bearer = (!is_anthropic).then(|| ("authorization", format!("Bearer {key}")));
        bearer.into_iter().chain(is_messages.then(|| ("x-api-key", key.to_owned()))).collect()
    }

    /// The way to `path`, in which `/v1` stands for the base URL.
    pub fn link(
        &self,
        path: &str,
        query: Option<&str>,
        headers: HeaderMap,
    ) -> Result<Link, Failure> {
        let mut url = self.base.clone();
        let base = self.base.path();
        let (root, path) = match path.strip_prefix("/v1").filter(|rest| rest.starts_with('/')) {
            Some(rest) => (base, rest),
            None => (base.strip_suffix("/v1").unwrap_or(base), path),
        };
        url.set_path(&format!("{root}{path}"));
        if !url.path().starts_with(&format!("{root}/")) {
            return Err(Failure::invalid("this path leads out of the backend's API"));
        }
        let queries: Vec<_> = self.base.query().into_iter().chain(query).collect();
        url.set_query(Some(queries.join("&")).filter(|query| !query.is_empty()).as_deref());
        Ok(Link { backend: self.clone(), url, headers })
    }
}

impl Link {
    /// Gives the response whatever its status.
    pub async fn send(&self, method: Method, body: Bytes) -> Result<Response, Failure> {
        self.send_with(method, self.headers.clone(), body).await
    }

    /// Posts JSON. An error status is a [`Failure::Refused`].
    pub async fn post(&self, json: String) -> Result<Response, Failure> {
        let mut headers = self.headers.clone();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let response = self.send_with(Method::POST, headers, json.into()).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Err(Failure::Refused(Box::new(Refusal {
            status,
            headers,
            body: self.body(response).await?,
        })))
    }

    async fn send_with(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response, Failure> {
        let request = self.backend.client.request(method, self.url.clone()).headers(headers);
        let request = if body.is_empty() { request } else { request.body(body) };
        request.send().await.map_err(|error| {
            let origin = self.url.origin().ascii_serialization();
            let why =
                format!("toolscout cannot reach the backend at {origin}: {}", describe(error));
            Failure::new(reqwest::StatusCode::BAD_GATEWAY, why)
        })
    }

    pub async fn body(&self, mut response: Response) -> Result<Bytes, Failure> {
        let mut body = BytesMut::new();
        while let Some(chunk) =
            response.chunk().await.map_err(|error| Failure::broken(describe(error)))?
        {
            body.extend_from_slice(&chunk);
            self.check_size(body.len())?;
        }
        Ok(body.freeze())
    }

    pub fn check_size(&self, bytes: usize) -> Result<(), Failure> {
        match bytes > self.message_bytes() {
            true => Err(Failure::broken("it is larger than limits.messageBytes")),
            false => Ok(()),
        }
    }

    pub(crate) fn message_bytes(&self) -> usize {
        self.backend.message_bytes
    }

    /// Whether `response` is a stream of events.
    pub fn is_stream(response: &Response) -> bool {
        let kind = response.headers().get(CONTENT_TYPE);
        kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
    }
}
