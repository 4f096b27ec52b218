//! Any bytes, in pieces of any size, give the frames that splitting them at once would.

#![no_main]

// By path, since the whole of `toolscout-mcp` would bring a TLS stack into the build.
#[path = "../../crates/mcp/src"]
#[allow(dead_code)]
mod mcp {
    pub mod error;
    pub mod frames;
    pub mod message;
}

use mcp::error::RpcError;
use mcp::frames::{Frame, Frames};
use mcp::message::{self, Message};
use tokio::io::AsyncWriteExt;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [limit, piece, stream @ ..] = input else { return };
    let (limit, piece) = (usize::from(*limit), usize::from(*piece) + 1);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let lines = runtime.block_on(read(stream.to_vec(), limit, piece));
    assert_eq!(lines, split(stream, limit));
    lines.iter().flatten().flat_map(|line| str::from_utf8(line)).for_each(answer);
});

/// `None` stands for an oversized line.
async fn read(stream: Vec<u8>, limit: usize, piece: usize) -> Vec<Option<Vec<u8>>> {
    let (mut writer, reader) = tokio::io::duplex(piece);
    tokio::spawn(async move { writer.write_all(&stream).await });
    let (mut frames, mut lines) = (Frames::new(reader, limit), Vec::new());
    while let Some(frame) = frames.next().await.unwrap() {
        lines.push(match frame {
            Frame::Line(line) => Some(line.to_vec()),
            Frame::Oversized(outline) => {
                std::hint::black_box(outline.members());
                None
            }
        });
    }
    lines
}

fn split(stream: &[u8], limit: usize) -> Vec<Option<Vec<u8>>> {
    let lines = stream.split(|&byte| byte == b'\n');
    let lines = lines.filter(|line| line.len() > limit || !line.trim_ascii().is_empty());
    let text = |line: &[u8]| line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii().into();
    lines.map(|line| (line.len() <= limit).then(|| text(line))).collect()
}

/// Whatever the line is, what we would send back is a response to it.
fn answer(line: &str) {
    let (id, reply) = match Message::parse(line) {
        Ok(Message::Request { id, params, .. }) => (id, message::result(id, params.text())),
        Ok(Message::Response { id, outcome: Err(error) }) => (id, message::error(id, &error)),
        Ok(_) => return,
        Err(error) => (message::NO_ID, message::error(message::NO_ID, &error)),
    };
    assert!(message::answers(&reply, id), "{reply}");
    let read_back = Message::parse(&reply);
    assert!(matches!(read_back, Ok(Message::Response { id: it, .. }) if it.text() == id.text()));
}
