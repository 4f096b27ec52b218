use std::fmt;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::{FutureExt, Stream, StreamExt};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use toolscout_engine::Boxed;

use crate::{Answer, Error, Message};

/// The [`Message`]s of one query, as a stream that ends after an [`Answer`] or an error.
///
/// The query advances only while the stream is polled. Dropping it cancels the backend's request
/// and the calls in flight. See [`query`](crate::query) for an example.
#[must_use = "a query does nothing until it is polled"]
pub struct Query<'a> {
    work: Option<Boxed<'a, Result<Answer, Error>>>,
    messages: UnboundedReceiver<Message>,
    end: Option<Result<Answer, Error>>,
}

pub(super) struct Emitter(UnboundedSender<Message>);

impl Emitter {
    /// Yields, so that the reader has the message before the work goes on.
    pub async fn emit(&self, message: Message) {
        self.0.send(message).ok();
        tokio::task::yield_now().await;
    }
}

impl<'a> Query<'a> {
    pub(super) fn new<F>(work: impl FnOnce(Emitter) -> F) -> Self
    where
        F: Future<Output = Result<Answer, Error>> + Send + 'a,
    {
        let (sender, messages) = unbounded_channel();
        let work = AssertUnwindSafe(work(Emitter(sender))).catch_unwind();
        let work = work.map(|outcome| outcome.unwrap_or(Err(Error::Internal)));
        Self { work: Some(Box::pin(work)), messages, end: None }
    }

    /// The next message, without the need of a stream library. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Result<Message, Error>> {
        StreamExt::next(self).await
    }

    /// Runs to the end, and passes over the messages on the way.
    pub async fn answer(mut self) -> Result<Answer, Error> {
        while let Some(message) = self.next().await {
            if let Message::Answer(answer) = message? {
                return Ok(answer);
            }
        }
        Err(Error::config("the end of this query has been read already"))
    }
}

impl Stream for Query<'_> {
    type Item = Result<Message, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.messages.is_empty()
            && let Some(work) = &mut self.work
            && let Poll::Ready(end) = work.poll_unpin(context)
        {
            (self.work, self.end) = (None, Some(end));
        }
        match self.messages.try_recv() {
            Ok(message) => Poll::Ready(Some(Ok(message))),
            Err(_) if self.work.is_some() => Poll::Pending,
            Err(_) => Poll::Ready(self.end.take().map(|end| end.map(Message::Answer))),
        }
    }
}

impl fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}
