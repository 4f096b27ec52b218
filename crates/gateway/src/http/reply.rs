//! Messages as HTTP responses: one as JSON, or several as a stream of events.

use std::convert::Infallible;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{Stream, StreamExt, stream};
use toolscout_json::Raw;
use toolscout_mcp::{Message, Outgoing, RpcError, message};

/// Clients and proxies give up on a response whose headers take too long.
const HEADERS_WAIT: Duration = Duration::from_secs(10);

pub(super) fn json(status: StatusCode, message: String) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], message).into_response()
}

pub(super) fn refuse(status: StatusCode, why: &str) -> Response {
    json(status, message::error(message::NO_ID, &RpcError::new(RpcError::INVALID_REQUEST, why)))
}

pub(super) fn events(messages: impl Stream<Item = String> + Send + 'static) -> Response {
    let event = |text| Ok::<_, Infallible>(Event::default().data(message::on_one_line(text)));
    // Some clients see no headers until the body has begun.
    let opening = stream::iter([Ok(Event::default().comment(""))]);
    let stream = Sse::new(opening.chain(messages.map(event))).keep_alive(KeepAlive::default());
    ([("x-accel-buffering", "no")], stream).into_response()
}

/// All that belongs to the request `id`, up to its answer. `guard` lives as long as the response.
pub(super) async fn answer(
    id: Raw<'_>,
    mut outgoing: Outgoing,
    is_modern: bool,
    guard: impl Send + 'static,
) -> Response {
    let first = tokio::time::timeout(HEADERS_WAIT, outgoing.next()).await.ok().flatten();
    match first {
        Some(text) if message::answers(&text, id) => {
            json(if is_modern { status_of(&text) } else { StatusCode::OK }, text)
        }
        first => {
            let state = Some((outgoing, id.to_string(), guard));
            let rest = stream::unfold(state, |state| async {
                let (mut outgoing, id, guard) = state?;
                let text = outgoing.next().await?;
                let goes_on = !message::answers(&text, Raw::trusted(&id));
                Some((text, goes_on.then_some((outgoing, id, guard))))
            });
            events(stream::iter(first).chain(rest))
        }
    }
}

fn status_of(answer: &str) -> StatusCode {
    const LONGEST_PROTOCOL_ERROR: usize = 4096;

    let code = match (answer.len() < LONGEST_PROTOCOL_ERROR).then(|| Message::parse(answer)) {
        Some(Ok(Message::Response { outcome: Err(error), .. })) => error.code(),
        _ => None,
    };
    match code {
        Some(RpcError::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(
            RpcError::HEADER_MISMATCH
            | RpcError::MISSING_CAPABILITY
            | RpcError::UNSUPPORTED_VERSION,
        ) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}
