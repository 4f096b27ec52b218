use std::io;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use toolscout_json::Outline;

const READ_BUFFER_BYTES: usize = 64 << 10;

/// One large message should not cost its memory for good, nor a run of them fresh pages for each.
const KEPT_LINE_BYTES: usize = 4 << 20;
const KEEPING_TIME: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub enum Frame<'a> {
    Line(&'a [u8]),
    /// A line past the limit. It was dropped as it came, but for its outline.
    Oversized(Outline),
}

/// The lines of a stream that have anything on them, in bounded memory.
pub struct Frames<R> {
    reader: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
    is_line_done: bool,
    overflow: Option<Outline>,
}

impl<R: AsyncRead + Unpin> Frames<R> {
    pub fn new(reader: R, limit: usize) -> Self {
        let reader = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
        Self { reader, limit, line: Vec::new(), is_line_done: false, overflow: None }
    }

    /// `None` at the end of the stream. Dropping the future loses nothing.
    pub async fn next(&mut self) -> io::Result<Option<Frame<'_>>> {
        loop {
            if std::mem::take(&mut self.is_line_done) {
                self.line.shrink_to(KEPT_LINE_BYTES.max(2 * self.line.len()));
                self.line.clear();
            }
            if self.line.is_empty() && self.line.capacity() > KEPT_LINE_BYTES {
                match tokio::time::timeout(KEEPING_TIME, self.reader.fill_buf()).await {
                    Ok(next) => next.map(|_| ())?,
                    Err(_) => self.line.shrink_to(KEPT_LINE_BYTES),
                }
            }
            // Buffered lines would otherwise let a flood starve every other task.
            tokio::task::coop::consume_budget().await;
            let available = self.reader.fill_buf().await?;
            let is_at_end = available.is_empty();
            let newline = memchr::memchr(b'\n', available);
            let piece = &available[..newline.unwrap_or(available.len())];
            if self.overflow.is_none() && self.line.len() + piece.len() > self.limit {
                self.overflow = Some(Outline::of(&std::mem::take(&mut self.line)));
            }
            match &mut self.overflow {
                Some(outline) => outline.feed(piece),
                None => self.line.extend_from_slice(piece),
            }
            let used = piece.len() + usize::from(newline.is_some());
            self.reader.consume(used);

            self.is_line_done = newline.is_some() || is_at_end;
            if !self.is_line_done {
                continue;
            }
            if let Some(outline) = self.overflow.take() {
                return Ok(Some(Frame::Oversized(outline)));
            }
            if !self.line.trim_ascii().is_empty() {
                // Programs on Windows start their output with a byte order mark.
                let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
                return Ok(Some(Frame::Line(line.trim_ascii())));
            }
            if is_at_end {
                return Ok(None);
            }
        }
    }
}
