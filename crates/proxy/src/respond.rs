//! The two requests that toolscout reads: for a reply, and for a count of tokens.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use toolscout_llm::{Dialect, Failure, Link, Plan, Refusal, Sink, estimate_input_tokens};

use crate::Proxy;
use crate::relay::{events, failed, json, relayed};

/// How far the backend may run ahead of a slow client.
const WAITING_PIECES: usize = 64;

/// A backend may send no headers until it has read the whole prompt. After this long the stream
/// opens without them, so that it can be kept alive.
const HEADERS_WAIT: Duration = Duration::from_secs(15);
const MAX_ERROR_BYTES: usize = 1 << 20;

/// An admitted request.
pub(crate) struct Asked {
    pub dialect: Dialect,
    pub link: Link,
    pub caller: Vec<u8>,
    pub body: Bytes,
}

enum Output {
    /// The client has asked for a stream.
    Streamed,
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

fn lost() -> Failure {
    Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "The request failed inside toolscout.")
}

fn once(events: String) -> BoxStream<'static, Bytes> {
    stream::iter([events.into()]).boxed()
}

/// `response` as events, since ours has begun without it.
async fn late(dialect: Dialect, response: Response) -> BoxStream<'static, Bytes> {
    let (head, body) = response.into_parts();
    let kind = head.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    if head.status.is_success() && kind.is_some_and(|kind| kind.starts_with(b"text/event-stream")) {
        return body.into_data_stream().filter_map(async |piece| piece.ok()).boxed();
    }
    let body = axum::body::to_bytes(body, MAX_ERROR_BYTES).await.unwrap_or_default();
    let refusal = Refusal { status: head.status, headers: head.headers, body };
    once(dialect.error_event(&Failure::Refused(Box::new(refusal))))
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
        let first = match outputs.recv().await {
            Some(Output::Streamed) => tokio::time::timeout(HEADERS_WAIT, outputs.recv()).await.ok(),
            first => Some(first),
        };
        let (headers, is_open) = match first {
            Some(Some(Output::Whole(response))) => return response,
            Some(Some(Output::Opened(headers))) => (headers, true),
            Some(_) => return failed(dialect, lost()),
            None => (HeaderMap::new(), false),
        };
        let pieces = stream::unfold(Some((outputs, work, is_open)), move |state| async move {
            let (mut outputs, work, is_open) = state?;
            Some(match outputs.recv().await {
                Some(Output::Events(events)) => (once(events), Some((outputs, work, true))),
                Some(Output::Whole(_)) if is_open => return None,
                Some(Output::Whole(response)) => (late(dialect, response).await, None),
                Some(_) => (stream::empty().boxed(), Some((outputs, work, true))),
                None => (once(dialect.error_event(&lost())), None),
            })
        });
        let opening = stream::iter((!is_open).then(|| dialect.ping().into()));
        events(&headers, dialect, opening.chain(pieces.flatten()))
    }

    async fn answer(&self, asked: &Asked, client: &mut ToClient) -> Result<Response, Failure> {
        let request = asked.dialect.read(asked.text()?)?;
        client.is_streamed = request.is_streamed();
        if client.is_streamed {
            client.output.send(Output::Streamed).await.ok();
        }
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
