use std::borrow::Cow;
use std::fmt;

use serde::Deserializer as _;
use serde::de::Visitor;
use serde_json::value::RawValue;

use crate::{Object, quote, scan};

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    pub const EMPTY_OBJECT: Raw<'static> = Raw("{}");
    pub const NULL: Raw<'static> = Raw("null");

    pub fn parse(text: &'a str) -> Result<Self, serde_json::Error> {
        serde_json::from_str::<&RawValue>(text).map(Self::from)
    }

    /// Wraps text that was parsed or written before, without reading it again.
    pub fn trusted(text: &'a str) -> Self {
        Self(text)
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_number(self) -> bool {
        self.0.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    }

    pub fn as_bool(self) -> Option<bool> {
        self.0.parse().ok()
    }

    pub fn as_u64(self) -> Option<u64> {
        self.0.parse().ok()
    }

    /// Decodes a string. Half a surrogate pair, which JavaScript leaves when it cuts text in the
    /// middle of an emoji, becomes U+FFFD.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if scan::plain_length(inner) == inner.len() {
            return Some(Cow::Borrowed(inner));
        }
        serde_json::Deserializer::from_str(self.0).deserialize_bytes(Lossy).ok().map(Cow::Owned)
    }

    pub fn as_object(self) -> Option<Object<'a>> {
        self.is_object().then(|| Object::split(self.0))
    }

    pub fn as_array(self) -> Option<Vec<Raw<'a>>> {
        self.first_items(usize::MAX)
    }

    /// At most `count` items of an array. The rest cost no memory.
    pub fn first_items(self, count: usize) -> Option<Vec<Raw<'a>>> {
        self.0.starts_with('[').then_some(())?;
        let mut items = Vec::new();
        scan::split(self.0, |item| {
            items.extend((items.len() < count).then_some(Raw(item)));
            items.len() < count
        });
        Some(items)
    }

    /// The same value without white space or needless escapes. Numbers keep their digits.
    pub fn compact(self) -> String {
        let mut compact = String::with_capacity(self.0.len());
        let mut rest = self.0;
        while !rest.is_empty() {
            let (outside, from_quote) = rest.split_at(rest.find('"').unwrap_or(rest.len()));
            compact.extend(outside.split_ascii_whitespace());
            let (string, after) = from_quote.split_at(string_length(from_quote.as_bytes()));
            match Raw(string).as_str() {
                Some(Cow::Owned(decoded)) => compact.push_str(&quote(&decoded)),
                _ => compact.push_str(string),
            }
            rest = after;
        }
        compact
    }
}

/// The length of the string that `text` opens with, both quotes included.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(skipped) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += skipped;
        if text[at] == b'"' {
            return at + 1;
        }
        at += 2;
    }
    text.len()
}

impl<'a> From<&'a RawValue> for Raw<'a> {
    fn from(value: &'a RawValue) -> Self {
        Self(value.get())
    }
}

impl AsRef<str> for Raw<'_> {
    fn as_ref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for Raw<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        // `from_utf8` is several times faster on the valid text that nearly every string is.
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), Into::into))
    }
}
