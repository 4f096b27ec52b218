#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::io::AsyncWriteExt;
use toolscout_mcp::{Frame, Frames, Message, message};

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
    fn a_damaged_request_is_refused_or_answered_under_its_id(
        at in 0..60usize,
        cut in 0..4usize,
        added in r#"[{}\[\]",:\\é0e \r-]{0,3}"#,
    ) {
        let mut line = r#"{"jsonrpc":"2.0","id":"a\\b","method":"ping","params":{"a":[1,{}]}}"#.to_owned();
        line.replace_range(at..at + cut, &added);
        let reference = serde_json::from_str::<serde_json::Value>(&line);
        match Message::parse(&line) {
            Ok(Message::Request { id, .. }) => {
                let reply: serde_json::Value = serde_json::from_str(&message::result(id, "{}"))?;
                prop_assert_eq!(&reply["id"], &reference?["id"]);
            }
            Ok(_) => prop_assert!(reference.is_ok()),
            Err(error) => prop_assert_eq!(error.code() == Some(-32700), reference.is_err()),
        }
    }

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
