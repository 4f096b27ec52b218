//! One client on a pair of byte streams.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use toolscout_json::Raw;
use toolscout_mcp::{Frame, Frames, Outbox, RpcError, message};

use crate::Gateway;
use crate::client::Client;
use crate::dispatch::refusal;

/// A script that pipes its requests in and closes the pipe still wants the answers.
const DRAIN_TIME: Duration = Duration::from_secs(5);

impl Gateway {
    /// Serves its only client until that one's input ends or its output breaks.
    pub async fn serve(
        self: Arc<Self>,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let (outbox, outgoing) = Outbox::new();
        let client = Client::new(Some(outbox.clone()));
        self.welcome(&client);
        let frames = Frames::new(input, self.engine.config().settings.limits.message_bytes);
        let mut writing = std::pin::pin!(outgoing.write_lines(output));
        let read = tokio::select! {
            biased;
            read = self.read(frames, &client, &outbox) => read,
            written = &mut writing => return written.inspect_err(|_| drop(client.cancel_all())),
            () = self.keep_watch() => Ok(()),
        };
        outbox.close();
        timeout(DRAIN_TIME, writing).await.unwrap_or(Ok(())).and(read)
    }

    async fn read(
        self: &Arc<Self>,
        mut frames: Frames<impl AsyncRead + Unpin>,
        client: &Arc<Client>,
        outbox: &Outbox,
    ) -> io::Result<()> {
        while let Some(frame) = frames.next().await? {
            let message = match frame {
                Frame::Line(bytes) => self.parse(bytes),
                Frame::Oversized(outline) => Err(refusal(&outline, &self.too_large())),
            };
            match message {
                Ok(message) => self.dispatch(client, message, outbox),
                Err(refusal) => outbox.send(refusal),
            }
            outbox.room().await;
        }
        // No answer to a question of ours can come now.
        client.state().questions.clear();
        timeout(DRAIN_TIME, self.drain()).await.ok();
        let gone = RpcError::new(RpcError::INTERNAL, "cancelled: toolscout's input has ended");
        client
            .cancel_all()
            .iter()
            .for_each(|id| outbox.send(message::error(Raw::trusted(id), &gone)));
        self.requests.wait().await;
        Ok(())
    }
}
