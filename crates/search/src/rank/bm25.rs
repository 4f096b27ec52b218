//! BM25F. A posting holds its finished share of the score, so a search only adds numbers up.

use foldhash::HashMap;

use super::fields::{Field, each_text};
use crate::Catalog;
use crate::text::{Piece, is_stop_word, stem, words};

const K1: f32 = 1.2;
const B: f32 = 0.75;

fn weight(field: Field) -> f32 {
    match field {
        Field::Name | Field::Hint => 2.0,
        Field::Server => 1.5,
        Field::Description => 1.0,
        Field::ArgumentName => 0.4,
        Field::ArgumentDescription => 0.3,
    }
}

fn idf(tools_with_term: usize, tools: usize) -> f32 {
    (1.0 + ((tools - tools_with_term) as f32 + 0.5) / (tools_with_term as f32 + 0.5)).ln()
}

fn saturate(frequency: f32) -> f32 {
    frequency / (K1 + frequency)
}

type TermId = u32;

#[derive(Clone, Copy, Debug, Default)]
struct Posting {
    tool: u32,
    score: f32,
}

#[derive(Debug)]
pub(crate) struct Bm25 {
    tools: usize,
    terms: HashMap<Box<str>, TermId>,
    /// The postings of term `t` are `postings[starts[t]..starts[t + 1]]`.
    starts: Vec<usize>,
    postings: Vec<Posting>,
}

/// How each tool scores for one text.
pub(crate) struct Scores {
    /// By tool id, as a share of what a tool that was all about every word would score.
    pub by_tool: Vec<f32>,
    /// The share of the text's words that no tool has.
    pub unknown_share: f32,
}

impl Bm25 {
    pub fn new(catalog: &Catalog) -> Self {
        let mut vocabulary = Vocabulary::default();
        let documents: Vec<_> = catalog
            .entries()
            .iter()
            .map(|entry| {
                let mut document = Document::default();
                each_text(entry, |field, text| {
                    words(text, |word, _| {
                        if let Some(term) = vocabulary.term(word) {
                            document.terms.push((term, field));
                            document.lengths[field as usize] += 1.0;
                        }
                    });
                });
                document
            })
            .collect();
        let (starts, postings) = invert(&documents, vocabulary.terms.len());
        Self { tools: documents.len(), terms: vocabulary.terms, starts, postings }
    }

    fn postings(&self, term: &str) -> &[Posting] {
        self.terms.get(term).map_or(&[], |&term| {
            &self.postings[self.starts[term as usize]..self.starts[term as usize + 1]]
        })
    }

    pub fn score(&self, text: &str) -> Scores {
        let mut terms: Vec<(String, Piece)> = Vec::new();
        words(text, |word, piece| {
            let term = stem(word);
            if !is_stop_word(word) && !terms.iter().any(|(seen, _)| *seen == term) {
                terms.push((term.into_owned(), piece));
            }
        });
        let mut by_tool = vec![0.0; self.tools];
        let (mut ceiling, mut counted, mut unknown) = (0.0, 0.0_f32, 0.0);
        for (term, piece) in &terms {
            let postings = self.postings(term);
            for posting in postings {
                by_tool[posting.tool as usize] += posting.score;
            }
            if !postings.is_empty() {
                ceiling += idf(postings.len(), self.tools);
            }
            if *piece != Piece::Joined {
                counted += 1.0;
                unknown += f32::from(postings.is_empty());
            }
        }
        if ceiling > 0.0 {
            by_tool.iter_mut().for_each(|score| *score /= ceiling);
        }
        Scores { by_tool, unknown_share: unknown / counted.max(1.0) }
    }
}

#[derive(Default)]
struct Vocabulary {
    terms: HashMap<Box<str>, TermId>,
    /// Spares stemming a word again. Stop words have no term.
    words: HashMap<Box<str>, Option<TermId>>,
}

impl Vocabulary {
    fn term(&mut self, word: &str) -> Option<TermId> {
        if let Some(&term) = self.words.get(word) {
            return term;
        }
        let next = self.terms.len() as TermId;
        let term =
            (!is_stop_word(word)).then(|| *self.terms.entry(stem(word).into()).or_insert(next));
        self.words.insert(word.into(), term);
        term
    }
}

#[derive(Default)]
struct Document {
    terms: Vec<(TermId, Field)>,
    lengths: [f32; Field::COUNT],
}

/// The mean length of each field among the tools that have it.
fn mean_lengths(documents: &[Document]) -> [f32; Field::COUNT] {
    std::array::from_fn(|field| {
        let lengths = documents.iter().map(|document| document.lengths[field]);
        lengths.clone().sum::<f32>() / lengths.filter(|&length| length > 0.0).count().max(1) as f32
    })
}

fn invert(documents: &[Document], term_count: usize) -> (Vec<usize>, Vec<Posting>) {
    let mean_lengths = mean_lengths(documents);
    let mut frequencies = vec![0.0_f32; term_count];
    let mut starts = vec![0; term_count + 1];
    let mut by_tool = Vec::new();
    for (tool, document) in documents.iter().enumerate() {
        for &(term, field) in &document.terms {
            let relative_length = document.lengths[field as usize] / mean_lengths[field as usize];
            frequencies[term as usize] += weight(field) / (1.0 - B + B * relative_length);
        }
        for &(term, _) in &document.terms {
            let frequency = std::mem::take(&mut frequencies[term as usize]);
            if frequency > 0.0 {
                starts[term as usize + 1] += 1;
                by_tool.push((term, Posting { tool: tool as u32, score: saturate(frequency) }));
            }
        }
    }
    let idfs: Vec<_> = starts[1..].iter().map(|&count| idf(count, documents.len())).collect();
    for term in 0..term_count {
        starts[term + 1] += starts[term];
    }
    let mut postings = vec![Posting::default(); by_tool.len()];
    let mut next = starts.clone();
    for (term, posting) in by_tool {
        let term = term as usize;
        postings[next[term]] = Posting { score: posting.score * idfs[term], ..posting };
        next[term] += 1;
    }
    (starts, postings)
}
