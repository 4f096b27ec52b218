//! The two requests that toolscout reads: for a reply, and for a count of tokens.

use std::sync::Arc;

use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Response;
use bytes::Bytes;
use futures_util::stream;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use toolscout_llm::{Dialect, Failure, Link, Plan, Sink, estimate_input_tokens};

use crate::Proxy;
use crate::relay::{events, failed, json, relayed};

/// How far the backend may run ahead of a slow client.
const WAITING_PIECES: usize = 64;

/// An admitted request.
pub(crate) struct Asked {
    pub dialect: Dialect,
    pub link: Link,
    pub caller: Vec<u8>,
    pub body: Bytes,
}

enum Output {
    Whole(Response),
    Opened(HeaderMap),
    Events(String),
}

struct ToClient {
    output: mpsc::Sender<Output>,
    is_streamed: bool,
    headers: HeaderMap,
}

impl Sink for ToClient {
    fn open(&mut self, headers: &HeaderMap) {
        self.headers = headers.clone();
        if self.is_streamed {
            self.output.try_send(Output::Opened(headers.clone())).ok();
        }
    }

    async fn send(&mut self, events: String) {
        if self.is_streamed && !events.is_empty() {
            self.output.send(Output::Events(events)).await.ok();
        }
    }
}

impl Asked {
    fn text(&self) -> Result<&str, Failure> {
        str::from_utf8(&self.body)
            .map_err(|error| Failure::invalid(format!("The body is not UTF-8: {error}.")))
    }
}

impl Proxy {
    /// The work ends, and with it the backend's request, when the client stops listening.
    pub(crate) async fn reply(self: Arc<Self>, asked: Asked) -> Response {
        let (dialect, (output, mut outputs)) = (asked.dialect, mpsc::channel(WAITING_PIECES));
        let work = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut client = ToClient { output, is_streamed: false, headers: HeaderMap::new() };
            let response = self.answer(&asked, &mut client).await.unwrap_or_else(|failure| {
                if let Failure::Own { status: StatusCode::BAD_GATEWAY, message } = &failure {
                    tracing::warn!("{message}");
                }
                failed(dialect, failure)
            });
            client.output.send(Output::Whole(response)).await.ok();
        }));
        let lost = || {
            Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "The request failed inside toolscout.")
        };
        match outputs.recv().await {
            Some(Output::Whole(response)) => response,
            Some(Output::Opened(headers)) => {
                let pieces = stream::unfold(Some((outputs, work)), move |state| async move {
                    let (mut outputs, work) = state?;
                    match outputs.recv().await {
                        Some(Output::Events(events)) => {
                            Some((events.into(), Some((outputs, work))))
                        }
                        Some(_) => None,
                        None => Some((dialect.error_event(&lost()).into(), None)),
                    }
                });
                events(&headers, dialect, pieces)
            }
            _ => failed(dialect, lost()),
        }
    }

    async fn answer(&self, asked: &Asked, client: &mut ToClient) -> Result<Response, Failure> {
        let request = asked.dialect.read(asked.text()?)?;
        client.is_streamed = request.is_streamed();
        let body = match self.bridge.plan(request, &asked.caller).await? {
            Plan::Relay => asked.body.clone(),
            Plan::Rewrite(body) => body.into(),
            Plan::Run(exchange) => {
                let done = exchange.run(&asked.link, client).await?;
                return Ok(json(StatusCode::OK, &client.headers, done.body));
            }
        };
        let response = asked.link.send(Method::POST, body).await?;
        Ok(relayed(response, Some(asked.dialect), self.message_bytes()))
    }

    /// Counts what the backend would be sent first, by an estimate if the backend cannot.
    pub(crate) async fn count(&self, asked: &Asked) -> Result<Response, Failure> {
        let body = match self.bridge.plan(asked.dialect.read(asked.text()?)?, &asked.caller).await?
        {
            Plan::Relay => asked.text()?.to_owned(),
            Plan::Rewrite(body) => body,
            Plan::Run(exchange) => exchange.first_body(),
        };
        let response = asked.link.send(Method::POST, body.clone().into()).await?;
        if ![StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED, StatusCode::NOT_IMPLEMENTED]
            .contains(&response.status())
        {
            return Ok(relayed(response, None, self.message_bytes()));
        }
        let kind = if asked.dialect == Dialect::Responses {
            r#""object":"response.input_tokens","#
        } else {
            ""
        };
        let count = format!(r#"{{{kind}"input_tokens":{}}}"#, estimate_input_tokens(&body));
        Ok(json(StatusCode::OK, &HeaderMap::new(), count))
    }
}
