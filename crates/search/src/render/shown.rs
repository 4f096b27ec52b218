//! A tool's part of an answer, kept once it has been written: that costs more than ranking does.

use std::sync::OnceLock;

use super::tokens::Cost;

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub text: Box<str>,
    pub cost: Cost,
}

impl From<String> for Piece {
    fn from(text: String) -> Self {
        Self { cost: Cost::of(&text), text: text.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shown {
    pub(super) line: OnceLock<Piece>,
    /// With the length that its description was cut at.
    pub(super) in_full: OnceLock<(usize, Piece)>,
}
