//! Text files, in UTF-8 or in the encoding that their byte order mark names.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::Error;

pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes =
        std::fs::read(path).map_err(|reason| Error::Read { path: path.to_owned(), reason })?;
    decode(path, &bytes)
}

/// For text that is only searched, where a byte in another encoding does no harm.
pub fn read_text_lossy(path: &Path) -> std::io::Result<String> {
    Ok(UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}

/// JSON or JSON Lines without the comments and trailing commas that editors allow. All else keeps
/// its line and column, and what is broken is left for a parser to report.
pub fn plain_json(text: &str) -> String {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut extras, mut comma, mut depth) = (Vec::new(), None, 0usize);
    while let Ok(Some(token)) = scanner.scan() {
        let range = scanner.token_start()..scanner.token_end();
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => extras.push(range),
            Token::Comma if depth == 0 => extras.push(range),
            Token::Comma => comma = Some(range),
            Token::CloseBrace | Token::CloseBracket => {
                depth = depth.saturating_sub(1);
                extras.extend(comma.take());
            }
            Token::OpenBrace | Token::OpenBracket => (depth, comma) = (depth + 1, None),
            _ => comma = None,
        }
    }
    let mut plain = text.to_owned();
    for range in extras {
        let blank = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
        plain.replace_range(range, &blank.collect::<String>());
    }
    plain
}

pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        // A guessed character could end up in a path or a key.
        (text, _, true) => {
            let before = text.split('\u{fffd}').next().unwrap_or_default();
            Err(Error::at(path, before, "this is not UTF-8".into(), "save the file as UTF-8"))
        }
    }
}

/// `text` in the encoding of `original`, and with its mark.
pub(crate) fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let mut bytes = original[..mark].to_vec();
    match encoding {
        _ if encoding == UTF_16LE => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
        _ if encoding == UTF_16BE => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        _ => bytes.extend(text.bytes()),
    }
    bytes
}
