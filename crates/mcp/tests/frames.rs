#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::io::AsyncWriteExt;
use toolscout_mcp::{Frame, Frames};

const LIMIT: usize = 40;

/// Each frame of `stream`, sent `piece` bytes at a time: its text, or an oversized one's id.
async fn frames(stream: String, piece: usize) -> Vec<String> {
    let (mut writer, reader) = tokio::io::duplex(piece);
    tokio::spawn(async move { writer.write_all(stream.as_bytes()).await });
    let (mut frames, mut read) = (Frames::new(reader, LIMIT), Vec::new());
    while let Some(frame) = frames.next().await.unwrap() {
        read.push(match frame {
            Frame::Line(line) => String::from_utf8(line.to_vec()).unwrap(),
            Frame::Oversized(outline) => outline.members().unwrap().get("id").unwrap().to_string(),
        });
    }
    read
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn lines_come_out_whole_however_they_arrive(
        texts in prop::collection::vec("[aé{]{0,30}", 0..6),
        ending in "\n|\r\n|\n\n",
        piece in 1..20usize,
    ) {
        let lines: Vec<_> = texts.iter().enumerate().map(|(id, text)| format!(r#"{{"a":["{text}"],"id":{id}}}"#)).collect();
        let expected: Vec<_> = lines.iter().enumerate().map(|(id, line)| {
            let carriage_return = usize::from(ending == "\r\n" && id + 1 < lines.len());
            if line.len() + carriage_return > LIMIT { id.to_string() } else { line.clone() }
        }).collect();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        prop_assert_eq!(runtime.block_on(frames(lines.join(&ending), piece)), expected);
    }
}
