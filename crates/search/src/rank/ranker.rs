//! Ranks in two stages: cheap scores over every tool, then every signal over the best of those.

use foldhash::HashSet;

use super::bm25::Bm25;
use super::confidence::Confidence;
use super::need::Need;
use super::profile::Profile;
use super::signals::{Signal, Signals};
use super::vocabulary::TermId;
use super::{best, best_of_all};
use crate::meaning::Meaning;
use crate::text::{is_stop_word, words};
use crate::{Catalog, Hit, Match, ToolId};

const CANDIDATES: usize = 48;

/// The total that makes a score of one half, and how fast the score leaves that.
const MIDDLE_TOTAL: f32 = 6.0;
const TOTAL_SPREAD: f32 = 5.0;

const MAX_NEEDS: usize = 4;

#[derive(Debug)]
pub(crate) struct Ranker {
    pub bm25: Bm25,
    profiles: Vec<Profile>,
    actions: HashSet<TermId>,
}

pub(crate) struct Ranking {
    pub hits: Vec<Hit>,
    pub quality: Match,
    pub confidence: Confidence,
    pub read_as: String,
    pub is_hybrid: bool,
}

impl Ranker {
    pub fn new(catalog: &Catalog) -> Self {
        let mut profiles = Vec::with_capacity(catalog.entries().len());
        let bm25 = Bm25::new(catalog, |id, terms, vocabulary| {
            profiles.push(Profile::new(terms, vocabulary, catalog[id].server().tools.len()));
        });
        let actions = profiles.iter().filter_map(|profile| profile.action).collect();
        Self { bm25, profiles, actions }
    }

    /// The `limit` best tools for `text`. Each of those `among` is a hit, however poor.
    pub fn rank(
        &self,
        text: &str,
        among: Option<&[ToolId]>,
        limit: usize,
        meaning: Option<&Meaning>,
    ) -> Ranking {
        let mut whole = self.rank_need(text, among, limit, meaning);
        let needs = self.split(text);
        if needs.len() > 1 && whole.quality != Match::None {
            let parts = needs.iter().map(|need| self.rank_need(need, among, 1, meaning));
            let leaders =
                parts.filter(|part| part.quality == Match::Good).flat_map(|part| part.hits);
            promote(&mut whole.hits, leaders, limit);
        }
        whole
    }

    fn rank_need(
        &self,
        text: &str,
        among: Option<&[ToolId]>,
        limit: usize,
        meaning: Option<&Meaning>,
    ) -> Ranking {
        let meaning = meaning.filter(|meaning| meaning.can_read(text, &self.bm25));
        let need = Need::new(text, &self.bm25, meaning.map(Meaning::encoder));
        let sense = meaning.and_then(|meaning| meaning.sense(&need, &self.bm25));
        let (is_hybrid, by_words) = (sense.is_some(), need.score(&self.bm25));
        let weights = Signals::weights(is_hybrid);

        let rough = || match &sense {
            Some(sense) => sense.rough(&by_words, &weights),
            None => by_words.iter().map(|score| weights[Signal::Words] * score).collect(),
        };
        let count = limit.max(CANDIDATES);
        let candidates = match among {
            Some(tools) => {
                let rough = rough();
                best(tools.iter().map(|&tool| (tool, rough[tool])), count, f32::MIN)
            }
            None if is_hybrid => best_of_all(&rough(), count, f32::MIN),
            None => best_of_all(&by_words, count, 0.0),
        };

        let length = (need.text.split(' ').count() as f32).ln();
        let mut confidence =
            Confidence { unknown_share: need.unknown_share, length, ..Confidence::default() };
        let mut hits = Vec::with_capacity(candidates.len());
        for (tool, _) in candidates {
            let mut values = Signals::default();
            values[Signal::Words] = by_words[tool];
            self.profiles[tool].measure(&need, &mut values);
            sense.iter().for_each(|sense| sense.measure(tool, &mut values));
            let signals = values.times(&weights);
            confidence.note(&values, &signals);
            let score = (1.0 + ((MIDDLE_TOTAL - signals.total()) / TOTAL_SPREAD).exp()).recip();
            hits.push(Hit { tool, score, signals });
        }
        hits.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.tool.cmp(&b.tool)));
        let shares_a_word = hits.iter().any(|hit| hit.signals[Signal::Words] > 0.0);
        let quality = match confidence.verdict(meaning.filter(|_| is_hybrid).map(Meaning::encoder))
        {
            _ if hits.is_empty() => Match::None,
            Match::None if among.is_some() || shares_a_word => Match::Weak,
            verdict => verdict,
        };
        hits.truncate(if quality == Match::None { 0 } else { limit });
        Ranking { hits, quality, confidence, read_as: need.text, is_hybrid }
    }

    /// The parts of `text` that ask for different things: each later one follows a break and
    /// opens with a verb that some tool's description opens with.
    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let (mut needs, mut start, mut at, mut after_break) = (Vec::new(), 0, 0, false);
        for chunk in text.split_inclusive(' ') {
            let word = chunk.trim_matches([' ', ',']);
            let joins = ["and", "then", "also", "plus", "finally", "&"]
                .iter()
                .any(|join| join.eq_ignore_ascii_case(word));
            if after_break && !joins {
                let mut first = None;
                words(chunk, |word, _| {
                    first.get_or_insert_with(|| {
                        (is_stop_word(word), self.bm25.vocabulary.of_word(word))
                    });
                });
                let (is_filler, term) = first.unwrap_or((true, None));
                let is_action = term.is_some_and(|term| self.actions.contains(&term));
                // `get and set a value` is one need.
                if is_action
                    && text[start..at].split_whitespace().nth(2).is_some()
                    && needs.len() + 1 < MAX_NEEDS
                {
                    needs.push(&text[start..at]);
                    start = at;
                }
                after_break = is_filler;
            }
            after_break |= joins || chunk.trim_end().ends_with(['.', ';', '?', '!']);
            at += chunk.len();
        }
        needs.push(&text[start..]);
        needs
    }
}

/// Moves the best tool for each need up behind the best of all, so that no need is crowded out.
fn promote(hits: &mut Vec<Hit>, leaders: impl Iterator<Item = Hit>, limit: usize) {
    let scores: Vec<_> = hits.iter().map(|hit| hit.score).collect();
    let mut place = 1;
    for leader in leaders {
        if hits.iter().take(place).all(|hit| hit.tool != leader.tool) {
            hits.retain(|hit| hit.tool != leader.tool);
            hits.insert(place.min(hits.len()), leader);
            place += 1;
        }
    }
    hits.truncate(limit.min(scores.len()));
    hits.iter_mut().zip(scores).for_each(|(hit, score)| hit.score = score);
}
