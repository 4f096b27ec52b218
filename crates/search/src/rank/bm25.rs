//! BM25F. A posting holds how much a tool is about a term, so a search only adds numbers up.

use super::fields::{Field, each_text};
use super::vocabulary::{TermId, Vocabulary};
use crate::text::words;
use crate::{Catalog, ToolId};

const K1: f32 = 0.7;
const B: f32 = 0.75;

/// Below 1, since the rarest words of a query are often its argument values.
const RARITY_POWER: f32 = 0.7;

fn weight(field: Field) -> f32 {
    match field {
        Field::Server | Field::Hint => 2.0,
        Field::Name | Field::Choice => 1.2,
        Field::Description => 1.0,
        Field::ArgumentName => 0.8,
        Field::ArgumentDescription => 0.5,
        Field::Instructions => 0.3,
    }
}

fn idf(tools_with_term: usize, tools: usize) -> f32 {
    (1.0 + ((tools - tools_with_term) as f32 + 0.5) / (tools_with_term as f32 + 0.5)).ln()
}

fn saturate(frequency: f32) -> f32 {
    frequency / (K1 + frequency)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Posting {
    pub tool: u32,
    /// From 0 to 1.
    pub strength: f32,
}

#[derive(Debug)]
pub(crate) struct Bm25 {
    pub vocabulary: Vocabulary,
    tools: usize,
    /// The postings of term `t` are `postings[starts[t]..starts[t + 1]]`.
    starts: Vec<usize>,
    postings: Vec<Posting>,
    rarities: Vec<f32>,
}

/// A tool's terms in order, each with the field that it stands in.
pub(crate) type Terms = [(TermId, Field)];

impl Bm25 {
    /// `inspect` sees each tool's terms, so that nothing else need read the catalog again.
    pub fn new(catalog: &Catalog, mut inspect: impl FnMut(ToolId, &Terms, &Vocabulary)) -> Self {
        let mut vocabulary = Vocabulary::default();
        let (mut terms, mut documents) = (Vec::new(), Vec::new());
        for (id, entry) in catalog.entries().iter().enumerate() {
            let (start, mut lengths) = (terms.len(), [0.0; Field::COUNT]);
            each_text(entry, |field, text| {
                words(text, |word, _| {
                    if let Some(term) = vocabulary.add(word) {
                        terms.push((term, field));
                        lengths[field as usize] += 1.0;
                    }
                });
            });
            inspect(id, &terms[start..], &vocabulary);
            documents.push(Document { terms: start..terms.len(), lengths });
        }
        let (starts, postings) = invert(&documents, &terms, vocabulary.len());
        let tools = documents.len();
        let rarity =
            |range: &[usize]| (idf(range[1] - range[0], tools) / idf(1, tools)).powf(RARITY_POWER);
        let rarities = starts.windows(2).map(rarity).collect();
        Self { vocabulary, tools, starts, postings, rarities }
    }

    pub fn postings(&self, term: TermId) -> &[Posting] {
        &self.postings[self.starts[term as usize]..self.starts[term as usize + 1]]
    }

    /// From 0 to 1, which is a term that only one tool has.
    pub fn rarity(&self, term: TermId) -> f32 {
        self.rarities[term as usize]
    }

    /// Each tool's score for `words`. A word is the terms that can stand for it, each with a
    /// weight, and only the best of them counts for a tool.
    pub fn score<'a>(&self, words: impl Iterator<Item = &'a [(TermId, f32)]>) -> Vec<f32> {
        let (mut totals, mut before) = (vec![0.0; self.tools], Vec::new());
        for terms in words {
            if let &[(term, weight)] = terms {
                for posting in self.postings(term) {
                    totals[posting.tool as usize] += weight * posting.strength;
                }
                continue;
            }
            before.clone_from(&totals);
            for &(term, weight) in terms {
                for posting in self.postings(term) {
                    let tool = posting.tool as usize;
                    totals[tool] = totals[tool].max(before[tool] + weight * posting.strength);
                }
            }
        }
        totals
    }
}

struct Document {
    terms: std::ops::Range<usize>,
    lengths: [f32; Field::COUNT],
}

/// The mean length of each field among the tools that have it.
fn mean_lengths(documents: &[Document]) -> [f32; Field::COUNT] {
    std::array::from_fn(|field| {
        let lengths = documents.iter().map(|document| document.lengths[field]);
        lengths.clone().sum::<f32>() / lengths.filter(|&length| length > 0.0).count().max(1) as f32
    })
}

fn invert(documents: &[Document], terms: &Terms, term_count: usize) -> (Vec<usize>, Vec<Posting>) {
    let mean_lengths = mean_lengths(documents);
    let mut frequencies = vec![0.0_f32; term_count];
    let mut starts = vec![0; term_count + 1];
    let mut by_tool = Vec::new();
    for (tool, document) in documents.iter().enumerate() {
        let terms = &terms[document.terms.clone()];
        for &(term, field) in terms {
            let relative_length = document.lengths[field as usize] / mean_lengths[field as usize];
            frequencies[term as usize] += weight(field) / (1.0 - B + B * relative_length);
        }
        for &(term, _) in terms {
            let frequency = std::mem::take(&mut frequencies[term as usize]);
            if frequency > 0.0 {
                starts[term as usize + 1] += 1;
                by_tool.push((term, Posting { tool: tool as u32, strength: saturate(frequency) }));
            }
        }
    }
    for term in 0..term_count {
        starts[term + 1] += starts[term];
    }
    let mut postings = vec![Posting::default(); by_tool.len()];
    let mut next = starts.clone();
    for (term, posting) in by_tool {
        postings[next[term as usize]] = posting;
        next[term as usize] += 1;
    }
    (starts, postings)
}
