//! From an MCP server's URL to its authorization server.

use reqwest::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION,
    WWW_AUTHENTICATE,
};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use toolscout_config::{OAuth, Remote};
use url::Url;

use super::addresses::{self, Guard, is_loopback};
use super::provider::Provider;
use crate::Error;
use crate::challenge::Challenge;
use crate::error::quoted;
use crate::web::{Web, list, origin, text};

/// Many servers let anyone `initialize`, and this opens no session.
const PROBE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}"#;

const MAX_ISSUERS: usize = 8;

pub(super) struct Discovery<'a> {
    web: &'a Web,
    server: Url,
    is_sse: bool,
    /// For the server's own origin only. A proxy in front of it may need them.
    headers: HeaderMap,
    configured_metadata: Option<Url>,
    guard: Guard,
}

pub(super) struct Found {
    pub resource: String,
    pub resource_scopes: Vec<String>,
    pub challenge: Challenge,
    pub provider: Provider,
}

impl<'a> Discovery<'a> {
    pub fn new(web: &'a Web, remote: &Remote, settings: &OAuth) -> Result<Self, Error> {
        let server = Url::parse(&remote.url)
            .map_err(|error| Error::invalid(format!("the server's URL is invalid: {error}")))?;
        let configured_metadata = (settings.auth_server_metadata_url.as_deref())
            .map(|url| Guard { allows_loopback: true }.check("oauth.authServerMetadataUrl", url))
            .transpose()?;
        let allows_loopback = configured_metadata.iter().chain([&server]).any(is_loopback);
        let headers = remote.headers.iter().filter_map(|(name, value)| {
            let name = HeaderName::try_from(name).ok().filter(|name| name != AUTHORIZATION)?;
            Some((name, HeaderValue::try_from(value).ok()?))
        });
        Ok(Self {
            web,
            server,
            is_sse: remote.is_sse,
            headers: headers.collect(),
            configured_metadata,
            guard: Guard { allows_loopback },
        })
    }

    /// `challenge` is what the server has asked for before.
    pub async fn run(&self, mut challenge: Challenge) -> Result<Found, Error> {
        let (status, fresh) = self.probe().await?;
        challenge.merge(fresh);
        let metadata = self.resource_metadata(&challenge).await?.unwrap_or_default();
        let resource = match text(&metadata, "resource") {
            Some(resource) if addresses::covers(resource, &self.server) => resource.to_owned(),
            Some(other) => {
                let problem =
                    format!("the server's metadata is for another resource, {}", quoted(other));
                return Err(Error::Invalid(problem));
            }
            None => addresses::canonical(&self.server),
        };
        let issuers = list(&metadata, "authorization_servers").unwrap_or_default();
        let provider = match &self.configured_metadata {
            Some(url) => self.configured_provider(url).await?,
            None if issuers.is_empty() => self.own_provider(status).await?,
            None => self.first_provider(&issuers).await?,
        };
        // Naming the metadata in the config vouches for a server that is silent about PKCE.
        if !provider.has_s256.unwrap_or(self.configured_metadata.is_some()) {
            return Err(Error::invalid("the authorization server does not offer PKCE with S256"));
        }
        let resource_scopes = list(&metadata, "scopes_supported").unwrap_or_default();
        Ok(Found { resource, resource_scopes, challenge, provider })
    }

    /// What the server says to a request without a token.
    async fn probe(&self) -> Result<(StatusCode, Challenge), Error> {
        let post =
            self.request(Method::POST, &self.server).header(CONTENT_TYPE, "application/json");
        let accept =
            |request: RequestBuilder| request.header(ACCEPT, "application/json, text/event-stream");
        let mut response = match self.is_sse {
            true => None,
            false => Some(self.web.send(accept(post.body(PROBE))).await?),
        };
        // A server of the old SSE transport takes no POST at this URL.
        response.take_if(|response| matches!(response.status().as_u16(), 404 | 405));
        let response = match response {
            Some(response) => response,
            None => self.web.send(accept(self.request(Method::GET, &self.server))).await?,
        };
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
        let headers: Vec<_> = headers.filter_map(|header| header.to_str().ok()).collect();
        Ok((response.status(), Challenge::parse(&headers.join(", "))))
    }

    async fn resource_metadata(&self, challenge: &Challenge) -> Result<Option<Value>, Error> {
        let mut urls = addresses::of_resource_metadata(&self.server);
        if let Some(named) = challenge.resource_metadata.as_deref() {
            urls.insert(0, self.follow(&self.server, named)?);
        }
        self.first_document(urls, "resource").await
    }

    async fn configured_provider(&self, url: &Url) -> Result<Provider, Error> {
        match self.first_document(vec![url.clone()], "token_endpoint").await? {
            Some(metadata) => Provider::read(&metadata, self.guard),
            None => Err(Error::invalid("there is no metadata at oauth.authServerMetadataUrl")),
        }
    }

    /// Before revision 2025-06-18, a server was its own authorization server.
    async fn own_provider(&self, status: StatusCode) -> Result<Provider, Error> {
        let origin = origin(&self.server);
        match self.provider(&origin).await? {
            Some(provider) => Ok(provider),
            None if status == StatusCode::UNAUTHORIZED => Provider::assumed(&origin, self.guard),
            None => Err(Error::invalid(format!(
                "the server offers no OAuth login (it answers HTTP {status} without a token)"
            ))),
        }
    }

    async fn first_provider(&self, issuers: &[String]) -> Result<Provider, Error> {
        let mut first_error = None;
        for issuer in issuers.iter().take(MAX_ISSUERS) {
            match self.provider(issuer).await {
                Ok(Some(provider)) => return Ok(provider),
                Ok(None) => {}
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| {
            let issuers = quoted(&issuers.join(", "));
            Error::invalid(format!(
                "{issuers} has no OAuth metadata; set oauth.authServerMetadataUrl"
            ))
        }))
    }

    async fn provider(&self, issuer: &str) -> Result<Option<Provider>, Error> {
        let url = self.guard.check("the authorization server", issuer)?;
        let urls = addresses::of_provider_metadata(&url);
        let Some(metadata) = self.first_document(urls, "token_endpoint").await? else {
            return Ok(None);
        };
        let provider = Provider::read(&metadata, self.guard)?;
        // A final slash makes no difference to where the document was looked for.
        if provider.issuer.trim_end_matches('/') != issuer.trim_end_matches('/') {
            let (issuer, named) = (quoted(issuer), quoted(&provider.issuer));
            return Err(Error::invalid(format!(
                "the metadata of {issuer} names another issuer, {named}"
            )));
        }
        Ok(Some(provider))
    }

    /// The first of these documents that has `key`. An outage is not taken for absence.
    async fn first_document(&self, urls: Vec<Url>, key: &str) -> Result<Option<Value>, Error> {
        let mut outage = None;
        for mut url in urls {
            for _ in 0..toolscout_http::MAX_REDIRECTS {
                let reply = self.web.json(self.request(Method::GET, &url)).await?;
                let location = reply.headers.get(LOCATION).and_then(|value| value.to_str().ok());
                if let Some(location) = location.filter(|_| reply.status.is_redirection()) {
                    url = self.follow(&url, location)?;
                    continue;
                }
                if reply.status.is_success() && text(&reply.body, key).is_some() {
                    return Ok(Some(reply.body));
                }
                if reply.is_transient() {
                    let reason = format!("HTTP {}", reply.status);
                    outage = Some(Error::Unreachable { origin: origin(&url), reason });
                }
                break;
            }
        }
        outage.map_or(Ok(None), Err)
    }

    /// Where a link to a document leads, if we may go there.
    fn follow(&self, base: &Url, link: &str) -> Result<Url, Error> {
        match base.join(link) {
            Ok(url) if url.origin() == self.server.origin() => Ok(url),
            url => {
                self.guard.check("the metadata's address", url.as_ref().map_or(link, Url::as_str))
            }
        }
    }

    fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        let request = self.web.request(method, url);
        match url.origin() == self.server.origin() {
            true => request.headers(self.headers.clone()),
            false => request,
        }
    }
}
