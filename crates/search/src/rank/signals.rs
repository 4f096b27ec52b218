//! The evidence that a tool is the one meant, and what each piece of it is worth.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    /// BM25 over every field, with synonyms.
    Words,
    /// How nearly the query is the tool's name in words.
    Name,
    ServerNamed,
    /// A tool with more arguments serves more needs.
    Arguments,
    /// Each tool of a large server is wanted less often.
    Siblings,
    /// The query is a question, and the tool's name says that it changes something.
    WritesUnasked,
    DeletesUnasked,
    /// BM25 over the catalog's words that are nearest in meaning to each of the query's.
    RelatedWords,
    /// The same, as far as the catalog lacks the query's own words: for one in another language.
    StandInWords,
    /// The cosine with the tool's name, first sentence, argument names and choices.
    Summary,
    /// The best cosine with its description, its first sentence or its arguments.
    Passage,
    /// The cosine with the weighted mean of its words.
    Topic,
    /// The cosine with the mean of its server's tools.
    ServerTopic,
}

/// Each signal's name and its weight without and with an encoder, in the order of [`Signal`].
/// `eval/fit.py` gives the weights.
#[rustfmt::skip]
const WEIGHTS: [(&str, f32, f32); 13] = [
    ("words", 13.3, 5.5),
    ("name", 7.8, 4.1),
    ("serverNamed", 2.7, 2.3),
    ("arguments", -0.3, 0.25),
    ("siblings", -0.7, -0.43),
    ("writesUnasked", -3.0, -4.0),
    ("deletesUnasked", -2.0, -0.9),
    ("relatedWords", 0.0, 5.6),
    ("standInWords", 0.0, 12.8),
    ("summary", 0.0, 9.8),
    ("passage", 0.0, 6.4),
    ("topic", 0.0, 2.4),
    ("serverTopic", 0.0, 2.8),
];

/// A number for each kind of evidence. A hit's score grows with their sum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signals([f32; WEIGHTS.len()]);

impl Signals {
    pub(crate) fn weights(is_hybrid: bool) -> Self {
        Self(WEIGHTS.map(|(_, lexical, hybrid)| if is_hybrid { hybrid } else { lexical }))
    }

    pub(crate) fn times(self, weights: &Self) -> Self {
        Self(std::array::from_fn(|signal| self.0[signal] * weights.0[signal]))
    }

    pub fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    /// Each signal's name and what it adds.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, f32)> {
        WEIGHTS.iter().map(|(name, ..)| *name).zip(self.0)
    }
}

impl Index<Signal> for Signals {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Signals {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}
