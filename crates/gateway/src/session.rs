//! One client on a pair of byte streams: reads its messages and runs its requests side by side.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::{AbortHandle, Id, JoinError, JoinSet};
use tokio::time::timeout;
use toolscout_json::{Outline, Raw, nests_deeper_than};
use toolscout_mcp::{Frame, Frames, Message, Outbox, RpcError, message};

use crate::Gateway;
use crate::client::Client;
use crate::methods::{LISTEN, Request};

/// A script that pipes its requests in and closes the pipe still wants the answers.
const DRAIN_TIME: Duration = Duration::from_secs(5);

impl Gateway {
    /// Serves one client until its input ends or its output breaks.
    pub async fn serve(
        self: Arc<Self>,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let (outbox, outgoing) = Outbox::new();
        let client = Arc::new(Client::new(outbox));
        let frames = Frames::new(input, self.engine.config().settings.limits.message_bytes);
        let session = Session {
            gateway: self.clone(),
            client: client.clone(),
            tasks: JoinSet::new(),
            running: HashMap::new(),
            by_request: HashMap::new(),
        };
        let mut writing = std::pin::pin!(outgoing.write_lines(output));
        let read = tokio::select! {
            biased;
            read = session.run(frames) => read,
            written = &mut writing => return written,
            () = self.watch_tools(|| client.announce_tools_changed()) => Ok(()),
        };
        client.outbox.close();
        timeout(DRAIN_TIME, writing).await.unwrap_or(Ok(())).and(read)
    }
}

struct Session {
    gateway: Arc<Gateway>,
    client: Arc<Client>,
    tasks: JoinSet<()>,
    /// Each task's request id, as the client wrote it.
    running: HashMap<Id, String>,
    by_request: HashMap<String, AbortHandle>,
}

impl Session {
    async fn run(mut self, mut frames: Frames<impl AsyncRead + Unpin>) -> io::Result<()> {
        let client = self.client.clone();
        loop {
            client.outbox.room().await;
            tokio::select! {
                biased;
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                frame = frames.next() => match frame? {
                    Some(frame) => self.receive(frame),
                    None => break,
                },
            }
        }
        let drained = async {
            while let Some(ended) = self.tasks.join_next_with_id().await {
                self.forget(ended);
            }
        };
        timeout(DRAIN_TIME, drained).await.ok();
        self.tasks.shutdown().await;
        let gone = RpcError::new(RpcError::INTERNAL, "cancelled: toolscout's input has ended");
        self.by_request.keys().for_each(|id| self.refuse(Raw::trusted(id), &gone));
        client.end_subscriptions();
        Ok(())
    }

    fn receive(&mut self, frame: Frame<'_>) {
        let limits = self.gateway.engine.config().settings.limits;
        let past = |limit: String| RpcError::new(RpcError::INVALID_REQUEST, &limit);
        let (outline, error) = match frame {
            Frame::Oversized(outline) => (
                outline,
                past(format!(
                    "the message is larger than {} bytes (limits.messageBytes)",
                    limits.message_bytes
                )),
            ),
            Frame::Line(bytes) => {
                let parsed = match str::from_utf8(bytes) {
                    Ok(line) if nests_deeper_than(line, limits.nesting) => Err(past(format!(
                        "the message nests deeper than {} levels (limits.nesting)",
                        limits.nesting
                    ))),
                    Ok(line) => Message::parse(line),
                    Err(error) => Err(RpcError::new(RpcError::PARSE, &error.to_string())),
                };
                match parsed {
                    Ok(message) => return self.dispatch(message),
                    Err(error) => (Outline::of(bytes), error),
                }
            }
        };
        let id = outline
            .members()
            .and_then(|members| members.get("id"))
            .filter(|&id| message::is_id(id));
        self.refuse(id.unwrap_or(message::NO_ID), &error);
    }

    fn dispatch(&mut self, message: Message<'_>) {
        match message {
            // These two change what later messages mean, so they cannot wait for a task's turn.
            Message::Request { id, method, params }
                if method == "initialize" || method == LISTEN =>
            {
                self.gateway.open(&self.client, Request { id, method: &method, params });
            }
            Message::Request { id, method, params } => {
                let (gateway, client) = (self.gateway.clone(), self.client.clone());
                let (own_id, method, params) =
                    (id.to_string(), method.into_owned(), params.to_string());
                let task = self.tasks.spawn(async move {
                    let request = Request {
                        id: Raw::trusted(&own_id),
                        method: &method,
                        params: Raw::trusted(&params),
                    };
                    gateway.answer(&client, request).await;
                });
                self.running.insert(task.id(), id.to_string());
                self.by_request.insert(id.to_string(), task);
            }
            Message::Notification { method, params } if method == "notifications/cancelled" => {
                if let Some(id) = params.as_object().and_then(|params| params.get("requestId")) {
                    self.by_request.remove(id.text()).inspect(AbortHandle::abort);
                    self.client.unsubscribe(id);
                }
            }
            Message::Notification { .. } | Message::Response { .. } => {}
        }
    }

    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        let task = ended.as_ref().map_or_else(JoinError::id, |(task, ())| *task);
        let Some(id) = self.running.remove(&task) else { return };
        // The client may have used the id again already.
        if self.by_request.get(&id).is_some_and(|handle| handle.id() == task) {
            self.by_request.remove(&id);
        }
        if ended.is_err_and(|error| error.is_panic()) {
            self.refuse(
                Raw::trusted(&id),
                &RpcError::new(RpcError::INTERNAL, "internal error in toolscout"),
            );
        }
    }

    fn refuse(&self, id: Raw<'_>, error: &RpcError) {
        self.client.outbox.send(message::error(id, error));
    }
}
