//! A query as ranking reads it: abbreviations spelled out, slips mended, values named by kind.

use super::bm25::Bm25;
use super::vocabulary::{TermId, Vocabulary};
use crate::Encoder;
use crate::text::{Piece, glossary, is_stop_word, stem, words};

const SYNONYM_WEIGHT: f32 = 0.5;

/// Quoted text is mostly what a tool is to be given, not what it does.
const QUOTED_WEIGHT: f32 = 0.4;

/// Shorter words have too many neighbours to guess among.
const MIN_TYPO_LETTERS: usize = 4;

const QUESTION_WORDS: &[&str] =
    &["are", "did", "does", "how", "is", "what", "when", "where", "which", "who", "why"];

pub(crate) struct Need {
    pub text: String,
    pub words: Vec<Word>,
    /// A bit for each of its words' own terms, modulo 64, which rules most other terms out.
    term_bits: u64,
    /// The share of its words that no tool has.
    pub unknown_share: f32,
    pub is_question: bool,
    pub asks_to_delete: bool,
}

pub(crate) struct Word {
    pub stem: String,
    pub term: Option<TermId>,
    /// Its own term and those of its synonyms, weighted.
    pub terms: Vec<(TermId, f32)>,
}

impl Need {
    pub fn new(query: &str, bm25: &Bm25, encoder: Option<&dyn Encoder>) -> Self {
        let (text, guesses) = rewrite(query, &bm25.vocabulary, encoder);
        let mut all: Vec<Word> = Vec::new();
        let (mut first, mut counted, mut unknown) = (None, 0.0_f32, guesses as f32 / 2.0);
        for (position, part) in text.split(['"', '“', '”', '«', '»', '「', '」']).enumerate()
        {
            let is_value = position % 2 == 1 && part.len() * 10 < text.len() * 7;
            let weight = if is_value { QUOTED_WEIGHT } else { 1.0 };
            words(part, |word, piece| {
                first.get_or_insert_with(|| QUESTION_WORDS.contains(&word));
                if is_stop_word(word) {
                    return;
                }
                let stem = bm25.vocabulary.stem_of(word);
                if all.iter().all(|seen| seen.stem != stem) {
                    let word = Word::new(stem.into_owned(), weight, bm25);
                    if piece != Piece::Joined {
                        counted += 1.0;
                        unknown += f32::from(word.term.is_none());
                    }
                    all.push(word);
                }
            });
        }
        Self {
            text,
            unknown_share: (unknown / counted.max(1.0)).min(1.0),
            is_question: first == Some(true),
            asks_to_delete: all.iter().any(|word| glossary::deletes(&word.stem)),
            term_bits: all.iter().flat_map(|word| word.term).fold(0, |all, term| all | bit(term)),
            words: all,
        }
    }

    pub fn has(&self, term: TermId) -> bool {
        self.term_bits & bit(term) != 0 && self.words.iter().any(|word| word.term == Some(term))
    }

    /// Each tool's BM25 score, scaled so that it means much the same for short and long queries.
    pub fn score(&self, bm25: &Bm25) -> Vec<f32> {
        let known = self.words.iter().filter(|word| !word.terms.is_empty());
        let mut scores = bm25.score(known.map(|word| word.terms.as_slice()));
        let rarities =
            self.words.iter().map(|word| word.term.map_or(1.0, |term| bm25.rarity(term)));
        let scale = rarities.sum::<f32>().max(f32::EPSILON).sqrt().recip();
        scores.iter_mut().for_each(|score| *score *= scale);
        scores
    }
}

fn bit(term: TermId) -> u64 {
    1 << (term % 64)
}

impl Word {
    fn new(stem: String, weight: f32, bm25: &Bm25) -> Self {
        let term = bm25.vocabulary.of_stem(&stem);
        let own = term.map(|term| (term, weight * bm25.rarity(term)));
        // However rare, a synonym must not outweigh the word itself.
        let most = own.map_or(1.0, |(_, weight)| weight * 0.8);
        let synonyms = glossary::synonyms(&stem).filter_map(|other| bm25.vocabulary.of_stem(other));
        let synonyms =
            synonyms.map(|term| (term, most.min(weight * SYNONYM_WEIGHT * bm25.rarity(term))));
        let terms = own.into_iter().chain(synonyms).collect();
        Self { stem, term, terms }
    }
}

/// The new text, and how many of its words were changed with no dictionary to say they were wrong.
fn rewrite(query: &str, vocabulary: &Vocabulary, encoder: Option<&dyn Encoder>) -> (String, usize) {
    let (mut text, mut guesses) = (String::with_capacity(query.len() + 32), 0);
    for chunk in query.split_whitespace() {
        if let Some(kind) = glossary::kind_of_value(chunk) {
            text.extend([kind, " ", chunk, " "]);
            continue;
        }
        // Accented letters stay in their word, which is then no English one to be changed.
        let is_between = |c: char| !c.is_alphanumeric() || c > '\u{24f}';
        for piece in chunk.split_inclusive(is_between) {
            let word = piece.strip_suffix(is_between).unwrap_or(piece);
            let lower = word.to_ascii_lowercase();
            let is_known = is_stop_word(&lower) || vocabulary.of_word(&lower).is_some();
            let expansion = glossary::expansion(&lower)
                .filter(|long| long.split(' ').any(|word| vocabulary.of_word(word).is_some()));
            match expansion {
                Some(long) if is_known => text.extend([word, " ", long]),
                Some(long) => text.push_str(long),
                None if is_known => text.push_str(word),
                None => {
                    let meant = correction(&lower, vocabulary, encoder);
                    guesses += usize::from(meant.is_some() && encoder.is_none());
                    text.push_str(meant.unwrap_or(word));
                }
            }
            text.push_str(&piece[word.len()..]);
        }
        text.push(' ');
    }
    text.pop();
    (text, guesses)
}

fn correction<'a>(
    word: &str,
    vocabulary: &'a Vocabulary,
    encoder: Option<&dyn Encoder>,
) -> Option<&'a str> {
    let stem = stem(word);
    let is_real = glossary::is_listed(&stem)
        || encoder.is_some_and(|encoder| {
            [word, &stem, word.strip_suffix('s').unwrap_or(word)]
                .iter()
                .any(|form| encoder.knows(form))
        });
    let is_long_enough = word.len() >= MIN_TYPO_LETTERS + usize::from(encoder.is_none());
    (is_long_enough && !is_real).then(|| vocabulary.correct(word))?
}
