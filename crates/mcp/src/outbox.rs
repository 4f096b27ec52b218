use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::{Notify, mpsc};

/// With this much unsent, the peer has stopped reading.
const CONGESTED_BYTES: usize = 32 << 20;

/// The messages on their way to one peer. Sending never waits, so no peer can stall another.
#[derive(Clone, Debug)]
pub struct Outbox {
    /// `None` ends the queue.
    queue: mpsc::UnboundedSender<Option<String>>,
    backlog: Arc<Backlog>,
}

/// The other end of an [`Outbox`], for a transport to empty.
#[derive(Debug)]
pub struct Outgoing {
    queue: mpsc::UnboundedReceiver<Option<String>>,
    backlog: Arc<Backlog>,
}

#[derive(Debug, Default)]
struct Backlog {
    bytes: AtomicUsize,
    shrunk: Notify,
}

impl Outbox {
    pub fn new() -> (Self, Outgoing) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let backlog = Arc::<Backlog>::default();
        (Self { queue: sender, backlog: backlog.clone() }, Outgoing { queue: receiver, backlog })
    }

    /// A message for a peer that has gone is dropped; its reader reports the loss.
    pub fn send(&self, message: String) {
        self.backlog.bytes.fetch_add(message.len(), Ordering::Relaxed);
        self.queue.send(Some(message)).ok();
    }

    /// For what a later message makes up for, such as progress.
    pub fn send_unless_congested(&self, message: String) {
        if !self.is_congested() {
            self.send(message);
        }
    }

    /// Ends the stream after what has been sent so far.
    pub fn close(&self) {
        self.queue.send(None).ok();
    }

    /// Whether the transport has stopped emptying it.
    pub fn is_closed(&self) -> bool {
        self.queue.is_closed()
    }

    pub fn is_congested(&self) -> bool {
        self.backlog.bytes.load(Ordering::Relaxed) > CONGESTED_BYTES
    }

    /// Waits until the peer has caught up enough to be given more work.
    pub async fn room(&self) {
        while self.is_congested() {
            let shrunk = self.backlog.shrunk.notified();
            if self.is_congested() {
                shrunk.await;
            }
        }
    }
}

impl Outgoing {
    pub async fn next(&mut self) -> Option<String> {
        let message = self.queue.recv().await??;
        if self.backlog.bytes.fetch_sub(message.len(), Ordering::Relaxed) > CONGESTED_BYTES {
            self.backlog.shrunk.notify_waiters();
        }
        Some(message)
    }

    /// Writes a message a line until the outbox is closed.
    pub async fn write_lines(mut self, writer: impl AsyncWrite + Unpin) -> io::Result<()> {
        let mut writer = BufWriter::new(writer);
        while let Some(message) = self.next().await {
            let mut message = crate::message::on_one_line(message);
            message.push('\n');
            writer.write_all(message.as_bytes()).await?;
            if self.queue.is_empty() {
                writer.flush().await?;
            }
        }
        writer.flush().await
    }
}
