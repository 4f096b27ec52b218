//! Half a surrogate pair, as JavaScript writes one when it cuts text inside an emoji. Clients read
//! it and the JSON parser does not. Each stand-in has the length of what it replaces.

use std::borrow::Cow;

const ESCAPE: &str = r"\u";
const ESCAPE_BYTES: usize = 6;

/// A control character for private use, which takes two bytes.
const MASK: &str = "\u{91}";

/// With U+FFFD for each half, which is what a client would pass on.
pub(crate) fn replaced(json: &str) -> Cow<'_, str> {
    overwritten(json, r"\ufffd")
}

/// With each half as plain text, until [`unmasked`] brings it back.
pub(crate) fn masked(json: &str) -> Cow<'_, str> {
    overwritten(json, MASK)
}

pub(crate) fn unmasked(json: &str) -> String {
    let mut whole = json.to_owned();
    for (at, _) in json.match_indices(MASK) {
        if matches!(unit(&json[at..], MASK), Some(0xd800..=0xdfff)) {
            whole.replace_range(at..at + MASK.len(), ESCAPE);
        }
    }
    whole
}

fn overwritten<'a>(json: &'a str, start: &str) -> Cow<'a, str> {
    let (mut text, mut next) = (Cow::from(json), 0);
    for (at, _) in json.match_indices('\\') {
        let following = || unit(json.get(at + ESCAPE_BYTES..)?, ESCAPE);
        next = match unit(&json[at..], ESCAPE) {
            _ if at < next => next,
            Some(0xd800..=0xdbff) if matches!(following(), Some(0xdc00..=0xdfff)) => {
                at + 2 * ESCAPE_BYTES
            }
            Some(0xd800..=0xdfff) => {
                text.to_mut().replace_range(at..at + start.len(), start);
                at + ESCAPE_BYTES
            }
            _ => at + 2,
        };
    }
    text
}

/// The UTF-16 unit whose four digits follow `prefix` at the start of `text`.
fn unit(text: &str, prefix: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix(prefix)?.get(..4)?, 16).ok()
}
