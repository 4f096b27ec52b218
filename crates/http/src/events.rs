use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
pub use sse_stream::Sse as Event;

/// The server-sent events of `response`. One of over `limit` bytes is an error.
pub fn events(
    response: reqwest::Response,
    limit: usize,
) -> BoxStream<'static, Result<Event, String>> {
    let unfinished = Arc::new(AtomicUsize::new(0));
    let counter = unfinished.clone();
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(crate::describe(error)))?;
        match counter.fetch_add(chunk.len(), Ordering::Relaxed) > limit {
            true => Err(io::Error::other("an event is larger than limits.messageBytes")),
            false => Ok(chunk),
        }
    });
    let events = sse_stream::SseStream::from_bytes_stream(chunks).map(move |event| {
        unfinished.store(0, Ordering::Relaxed);
        event.map_err(|error| error.to_string())
    });
    events.boxed()
}
