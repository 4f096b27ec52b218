//! The backend's responses, passed on as they are.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, stream};
use memchr::memmem;
use toolscout_llm::{Dialect, Failure, Link};

use crate::headers::passed_on;

/// Clients and load balancers end a stream that is silent for a minute or more.
const PING_AFTER: Duration = Duration::from_secs(10);

/// `response` as it is. A model's stream, in `dialect`, also gets pings and never just stops.
pub(crate) fn relayed(
    response: reqwest::Response,
    dialect: Option<Dialect>,
    limit: usize,
) -> Response {
    let (status, headers) = (response.status(), passed_on(response.headers()));
    let is_readable = status.is_success()
        && Link::is_stream(&response)
        && !headers.contains_key(header::CONTENT_ENCODING);
    match dialect.filter(|_| is_readable) {
        Some(dialect) => events(&headers, dialect, whole_events(response, dialect, limit)),
        None => (status, headers, Body::new(reqwest::Body::from(response))).into_response(),
    }
}

/// A stream of `pieces`, each of whole events, with a ping whenever it falls silent.
pub(crate) fn events(
    headers: &HeaderMap,
    dialect: Dialect,
    pieces: impl Stream<Item = Bytes> + Send + 'static,
) -> Response {
    let with_pings = stream::unfold(Box::pin(pieces), move |mut pieces| async move {
        let piece = tokio::time::timeout(PING_AFTER, pieces.next())
            .await
            .unwrap_or_else(|_| Some(dialect.ping().into()))?;
        Some((Ok::<_, Infallible>(piece), pieces))
    });
    let own = [
        ("content-type", "text/event-stream; charset=utf-8"),
        ("cache-control", "no-cache"),
        ("x-accel-buffering", "no"),
    ];
    (passed_on(headers), own, Body::from_stream(with_pings)).into_response()
}

fn whole_events(
    response: reqwest::Response,
    dialect: Dialect,
    limit: usize,
) -> impl Stream<Item = Bytes> {
    stream::unfold(Some((response, BytesMut::new(), false)), move |state| async move {
        let (mut response, mut waiting, has_ended) = state?;
        let failure = loop {
            let chunk = match response.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) if has_ended || dialect.ends_stream(&[&waiting[..], b"\n"].concat()) => {
                    return Some((waiting.freeze(), None));
                }
                Err(_) if has_ended => return None,
                Ok(None) => break Failure::ended_early(),
                Err(error) => break Failure::broken(toolscout_http::describe(error)),
            };
            // A blank line may have begun in the last chunk.
            let from = waiting.len().saturating_sub(3);
            waiting.extend_from_slice(&chunk);
            let end_of = |blank: &[u8]| {
                memmem::rfind(&waiting[from..], blank).map(|at| from + at + blank.len())
            };
            if let Some(end) = end_of(b"\n\n").max(end_of(b"\r\n\r\n")) {
                let whole = waiting.split_to(end).freeze();
                let has_ended = has_ended || dialect.ends_stream(&whole);
                return Some((whole, Some((response, waiting, has_ended))));
            }
            if waiting.len() > limit {
                break Failure::broken("an event is larger than limits.messageBytes");
            }
        };
        tracing::warn!("{failure}");
        Some((dialect.error_event(&failure).into(), None))
    })
}

/// The backend's own error as it is, and ours in the provider's shape.
pub(crate) fn failed(dialect: Dialect, failure: Failure) -> Response {
    match failure {
        Failure::Refused(refusal) => {
            (refusal.status, passed_on(&refusal.headers), Body::from(refusal.body)).into_response()
        }
        failure => json(failure.status(), &HeaderMap::new(), dialect.error_body(&failure)),
    }
}

pub(crate) fn json(status: StatusCode, headers: &HeaderMap, body: String) -> Response {
    (status, passed_on(headers), [(header::CONTENT_TYPE, "application/json")], body).into_response()
}
