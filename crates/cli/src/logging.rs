//! Logs go to standard error, since standard output belongs to the protocol.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::time::Duration;

use tracing::level_filters::LevelFilter;

/// A client that never reads our standard error loses logs past this many, and stalls nothing.
const WAITING_LINES: usize = 1024;
const FLUSH_TIME: Duration = Duration::from_millis(500);

/// `None` ends the queue.
#[derive(Clone)]
struct Queue(SyncSender<Option<Vec<u8>>>);

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.try_send(Some(line.to_vec())).ok();
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Logging {
    queue: Queue,
    /// Disconnected when all has been written.
    written: Receiver<()>,
}

impl Logging {
    pub fn start() -> Self {
        let ((queue, lines), (writing, written)) =
            (sync_channel::<Option<Vec<u8>>>(WAITING_LINES), channel());
        let write = move || {
            let _writing = writing;
            lines.iter().map_while(|line| line).try_for_each(|line| io::stderr().write_all(&line))
        };
        std::thread::Builder::new().name("logs".into()).spawn(write).ok();
        let (queue, level) = (
            Queue(queue),
            std::env::var("TOOLSCOUT_LOG").ok().and_then(|level| level.parse().ok()),
        );
        let own = queue.clone();
        tracing_subscriber::fmt()
            .with_max_level(level.unwrap_or(LevelFilter::WARN))
            .with_writer(move || own.clone())
            .log_internal_errors(false)
            .with_target(false)
            .without_time()
            .init();
        Self { queue, written }
    }

    pub fn finish(self) {
        self.queue.0.try_send(None).ok();
        self.written.recv_timeout(FLUSH_TIME).ok();
    }
}
