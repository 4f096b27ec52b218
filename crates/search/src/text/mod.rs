//! Text as search reads it, and as a model is shown it.

pub(crate) mod glossary;
pub(crate) mod language;
mod stop_words;
pub mod tidy;
mod words;

pub(crate) use stop_words::is_stop_word;
pub(crate) use words::{Piece, fold, is_latin, spaced, stem, word_spans, words};

/// The stems of the words that carry `text`'s meaning, in order. Identifiers are split.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    words(text, |word, piece| {
        if piece != Piece::Joined && !is_stop_word(word) {
            terms.push(stem(word).into_owned());
        }
    });
    terms
}
