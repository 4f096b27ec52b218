//! `regex:` queries, in the dialect of Python's `re.search`.

use std::time::{Duration, Instant};

use fancy_regex::{Regex, RegexBuilder};

const MAX_PATTERN_CHARS: usize = 200;
const MAX_BACKTRACKS_PER_TEXT: usize = 200_000;
const MAX_COMPILED_BYTES: usize = 4 << 20;
const TIME_LIMIT: Duration = Duration::from_millis(500);

pub const PATTERN_TOO_COSTLY: &str =
    "The pattern takes too much work to match. Simplify it, or search by keywords.";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("The pattern is too long: the limit is {MAX_PATTERN_CHARS} characters.")]
    TooLong,
    #[error("The pattern is invalid: {0}.")]
    Invalid(String),
    #[error("{PATTERN_TOO_COSTLY}")]
    TooCostly,
}

pub(crate) struct Pattern {
    regex: Regex,
    deadline: Instant,
}

impl Pattern {
    pub fn new(python: &str) -> Result<Self, Error> {
        if python.chars().nth(MAX_PATTERN_CHARS).is_some() {
            return Err(Error::TooLong);
        }
        let regex = RegexBuilder::new(&from_python(python))
            .case_insensitive(true)
            .backtrack_limit(MAX_BACKTRACKS_PER_TEXT)
            .delegate_size_limit(MAX_COMPILED_BYTES)
            .build()
            .map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(Self { regex, deadline: Instant::now() + TIME_LIMIT })
    }

    pub fn is_match(&self, text: &str) -> Result<bool, Error> {
        self.regex.is_match(text).map_err(|_| Error::TooCostly)
    }

    pub fn check_time(&self) -> Result<(), Error> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Error::TooCostly) }
    }
}

/// Rewrites the few things that Python reads differently.
fn from_python(pattern: &str) -> String {
    let mut rust = String::new();
    // Where the open character class starts in `rust`.
    let mut class: Option<usize> = None;
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match (c, class) {
            ('\\', _) => match chars.next() {
                Some('Z') => rust.push_str(r"\z"),
                Some('b') if class.is_some() => rust.push_str(r"\x08"),
                Some(literal @ ('<' | '>')) => rust.push(literal),
                Some(literal) if !literal.is_ascii() => rust.push(literal),
                escaped => rust.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                rust.push(c);
                class = Some(rust.len());
            }
            (']', Some(start)) if !matches!(&rust[start..], "" | "^") => {
                rust.push(c);
                class = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => rust.extend(['\\', c]),
            ('{', None) if chars.as_str().starts_with(',') => rust.push_str("{0"),
            _ => rust.push(c),
        }
    }
    rust
}
