//! One HTTP request to a server, with its credentials.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::{self, HeaderMap};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};

use crate::RequestError;

/// A request that never connected cannot have run, so it is safe to send again.
const CONNECT_RETRIES: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(750)];

const QUOTED_BODY_CHARS: usize = 200;

pub trait Credentials: Send + Sync {
    fn headers(&self) -> BoxFuture<'_, Result<HeaderMap, String>>;

    /// Told that the server refused `sent`. Returns whether new headers are worth a try.
    fn renew<'a>(
        &'a self,
        sent: &'a HeaderMap,
        refusal: &'a Response,
    ) -> BoxFuture<'a, Result<bool, String>>;

    /// `text` without any credential that has been sent.
    fn redact(&self, text: String) -> String;

    /// What the user can do about a refusal that stands, if anything.
    fn advice(&self, refusal: &Response) -> Option<String>;
}

pub struct Endpoint {
    pub url: Url,
    /// It must follow no redirect to another origin.
    pub client: Client,
    pub credentials: Arc<dyn Credentials>,
    pub message_bytes: usize,
}

impl Endpoint {
    pub(super) async fn send(
        &self,
        request: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Response, RequestError> {
        let (mut waits, mut may_renew) = (CONNECT_RETRIES.into_iter(), true);
        loop {
            let headers = self.credentials.headers().await.map_err(RequestError::Refused)?;
            let response = match request(&self.client).headers(headers.clone()).send().await {
                Ok(response) => response,
                Err(error) if error.is_connect() || error.is_builder() => match waits.next() {
                    Some(wait) if !error.is_timeout() => {
                        tokio::time::sleep(wait).await;
                        continue;
                    }
                    _ => {
                        return Err(RequestError::Refused(format!(
                            "cannot connect: {}",
                            toolscout_http::describe(error)
                        )));
                    }
                },
                Err(error) => return Err(RequestError::Closed(toolscout_http::describe(error))),
            };
            if response.status().is_redirection() {
                return Err(RequestError::Refused("it redirects to another origin or method, where no credential is sent; put its final URL in the config".into()));
            }
            if ![StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&response.status()) {
                return Ok(response);
            }
            let is_renewed = std::mem::take(&mut may_renew)
                && self
                    .credentials
                    .renew(&headers, &response)
                    .await
                    .map_err(RequestError::Refused)?;
            if !is_renewed {
                return self
                    .credentials
                    .advice(&response)
                    .map_or(Ok(response), |advice| Err(RequestError::Refused(advice)));
            }
        }
    }

    pub(super) async fn body(&self, mut response: Response) -> Result<String, RequestError> {
        let (mut body, is_error) = (Vec::new(), !response.status().is_success());
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| RequestError::Closed(toolscout_http::describe(error)))?
        {
            if body.len() + chunk.len() > self.message_bytes {
                return Err(RequestError::Unreadable(
                    "it is larger than limits.messageBytes".into(),
                ));
            }
            body.extend_from_slice(&chunk);
        }
        let body = String::from_utf8(body)
            .map_err(|_| RequestError::Unreadable("it is not UTF-8".into()))?;
        // Error pages often repeat the request's headers.
        Ok(if is_error { self.credentials.redact(body) } else { body })
    }
}

pub(super) const EVENT_STREAM: &str = "text/event-stream";

pub(super) fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    response.status().is_success()
        && kind.is_some_and(|kind| kind.to_lowercase().starts_with(EVENT_STREAM))
}

pub(super) fn post(client: &Client, url: &Url, text: &str) -> RequestBuilder {
    let request = client.post(url.clone()).header(header::CONTENT_TYPE, "application/json");
    request.header(header::ACCEPT, "application/json, text/event-stream").body(text.to_owned())
}

/// Only a short plain body is quoted: cutting a long one could leave half of a secret.
pub(super) fn status_error(status: StatusCode, body: &str) -> RequestError {
    let is_quotable = (1..=QUOTED_BODY_CHARS).contains(&body.trim().len()) && !body.contains('<');
    RequestError::Status(
        status.as_u16(),
        if is_quotable { format!(": {}", body.trim()) } else { String::new() },
    )
}
