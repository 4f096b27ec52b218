//! One query's meaning, from a single pass of the encoder.

use std::ops::Range;

use super::encoder::{add, normalize};
use super::texts::{VIEWS, readable};
use super::{Meaning, Reading, Vectors};
use crate::ToolId;
use crate::rank::best_of_all;
use crate::rank::bm25::Bm25;
use crate::rank::need::Need;
use crate::rank::signals::{Signal, Signals};
use crate::text::{fold, is_stop_word, word_spans};

/// A word's state is coloured by its whole sentence. Taking this much of that out leaves the word.
const CONTEXT_REMOVED: f32 = 0.7;

const RELATED_PER_WORD: usize = 12;
const MIN_RELATEDNESS: f32 = 0.1;

/// BM25 has counted the word itself already.
const OWN_WORD_WEIGHT: f32 = 0.5;

const MAX_WORDS: usize = 48;

pub(crate) struct Sense<'a> {
    meaning: &'a Meaning,
    query: Vectors,
    by_mean_view: Vec<f32>,
    by_related_words: Vec<f32>,
    unknown_share: f32,
}

impl Meaning {
    pub fn sense(&self, need: &Need, bm25: &Bm25) -> Option<Sense<'_>> {
        let reading = self.encoder.read(&readable(&need.text, self.encoder.is_multilingual()))?;
        let width = self.views.width;
        let mean = |tokens: Range<usize>| {
            let mut mean = vec![0.0; width];
            let states = reading.states.chunks_exact(width).skip(tokens.start).take(tokens.len());
            states.for_each(|state| add(&mut mean, state, 1.0 / tokens.len() as f32));
            mean
        };
        let mut sentence = mean(0..reading.ends.len());
        normalize(&mut sentence);

        let (mut content, mut states, mut own_terms) = (vec![0.0; width], Vec::new(), Vec::new());
        for (word, tokens) in content_words(&reading).take(MAX_WORDS) {
            let mut state = mean(tokens);
            add(&mut content, &state, 1.0);
            normalize(&mut state);
            add(&mut state, &sentence, -CONTEXT_REMOVED);
            normalize(&mut state);
            states.extend(state);
            own_terms.push(bm25.vocabulary.of_word(&word));
        }
        if own_terms.is_empty() {
            return None;
        }
        // Half of the query's vector comes from its content words alone.
        normalize(&mut content);
        add(&mut sentence, &content, 1.0);
        let mut query = Vectors::new(width);
        query.push_direction(&mut sentence);

        let mut related = Vec::new();
        let scale = (own_terms.len() as f32).sqrt().recip();
        for (cosines, own) in
            self.words.products(&states)?.chunks_exact(self.terms.len()).zip(&own_terms)
        {
            let nearest = best_of_all(cosines, RELATED_PER_WORD, MIN_RELATEDNESS);
            let weighted = nearest.into_iter().map(|(row, cosine)| {
                let term = self.terms[row];
                let discount = if *own == Some(term) { OWN_WORD_WEIGHT } else { 1.0 };
                (term, (cosine - MIN_RELATEDNESS) * bm25.rarity(term) * discount * scale)
            });
            related.push(weighted.collect::<Vec<_>>());
        }
        Some(Sense {
            meaning: self,
            query,
            by_mean_view: self.tools.products(&sentence)?,
            by_related_words: bm25.score(related.iter().map(Vec::as_slice)),
            unknown_share: need.unknown_share,
        })
    }
}

/// Each word that is no number or stop word, with the tokens that spell it.
fn content_words(reading: &Reading) -> impl Iterator<Item = (String, Range<usize>)> {
    word_spans(&reading.text).into_iter().filter_map(|span| {
        let word = fold(&reading.text[span.clone()]);
        let first = reading.ends.partition_point(|&end| end <= span.start);
        let last = reading.ends.partition_point(|&end| end < span.end);
        (word.contains(char::is_alphabetic) && !is_stop_word(&word))
            .then_some((word, first..last + 1))
    })
}

impl Sense<'_> {
    /// For each tool, about what its words and [`measure`](Self::measure) will be worth, for a
    /// fraction of the work.
    pub fn rough(&self, by_words: &[f32], weights: &Signals) -> Vec<f32> {
        let cosines = weights[Signal::Summary] + weights[Signal::Passage] + weights[Signal::Topic];
        let related =
            weights[Signal::RelatedWords] + weights[Signal::StandInWords] * self.unknown_share;
        let by_meaning = self.by_mean_view.iter().zip(&self.by_related_words);
        let by_meaning = by_meaning.map(|(view, words)| cosines * view + related * words);
        by_meaning
            .zip(by_words)
            .map(|(rest, words)| weights[Signal::Words] * words + rest)
            .collect()
    }

    pub fn measure(&self, tool: ToolId, signals: &mut Signals) {
        let Meaning { views, topics, servers, server_of, .. } = self.meaning;
        let view = |view| views.dot(VIEWS * tool + view, &self.query);
        signals[Signal::RelatedWords] = self.by_related_words[tool];
        signals[Signal::StandInWords] = self.by_related_words[tool] * self.unknown_share;
        signals[Signal::Summary] = view(0);
        signals[Signal::Passage] = (1..VIEWS).map(view).fold(-1.0, f32::max);
        signals[Signal::Topic] = topics.dot(tool, &self.query);
        signals[Signal::ServerTopic] = servers.dot(server_of[tool] as usize, &self.query);
    }
}
