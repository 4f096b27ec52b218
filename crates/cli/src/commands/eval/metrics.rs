//! The usual measures of a ranking, for one query and over many.

use serde::Serialize;
use toolscout_search::{Match, ToolId};

/// How deep recall and nDCG look: as far as an answer shows in full.
const SHOWN: usize = 5;

pub struct Outcome {
    /// The place of each relevant tool that was found, from 0, in order.
    pub places: Vec<usize>,
    pub relevant: usize,
    pub quality: Match,
    pub tokens: usize,
    pub is_callable: bool,
}

impl Outcome {
    pub fn places(hits: impl Iterator<Item = ToolId>, relevant: &[ToolId]) -> Vec<usize> {
        hits.enumerate()
            .filter(|(_, tool)| relevant.contains(tool))
            .map(|(place, _)| place)
            .collect()
    }

    pub fn hits_within(&self, depth: usize) -> bool {
        self.places.first().is_some_and(|&place| place < depth)
    }

    fn shown(&self) -> impl Iterator<Item = usize> {
        self.places.iter().copied().filter(|&place| place < SHOWN)
    }

    fn ndcg(&self) -> f64 {
        let gain = |place: usize| (place as f64 + 2.0).log2().recip();
        self.shown().map(gain).sum::<f64>() / (0..self.relevant.min(SHOWN)).map(gain).sum::<f64>()
    }
}

/// Shares run from 0 to 1. One with nothing to measure is `None`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    pub queries: usize,
    pub answerable: usize,
    pub hit_at_1: Option<f64>,
    pub hit_at_5: Option<f64>,
    pub hit_at_15: Option<f64>,
    pub recall_at_5: Option<f64>,
    pub mrr: Option<f64>,
    pub ndcg_at_5: Option<f64>,
    pub callable: Option<f64>,
    pub good_when_answerable: Option<f64>,
    pub flagged_when_unanswerable: Option<f64>,
    pub tokens_per_answer: Option<f64>,
}

impl Metrics {
    pub fn of(outcomes: &[Outcome]) -> Self {
        let mean = |counts: fn(&Outcome) -> bool, measure: &dyn Fn(&Outcome) -> f64| {
            let values: Vec<_> =
                outcomes.iter().filter(|outcome| counts(outcome)).map(measure).collect();
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            (!values.is_empty()).then(|| (mean * 1e4).round() / 1e4 + 0.0)
        };
        let answerable = |measure: &dyn Fn(&Outcome) -> f64| mean(|one| one.relevant > 0, measure);
        let hit = |depth| answerable(&|one| one.hits_within(depth).into());
        Self {
            queries: outcomes.len(),
            answerable: outcomes.iter().filter(|one| one.relevant > 0).count(),
            hit_at_1: hit(1),
            hit_at_5: hit(5),
            hit_at_15: hit(15),
            recall_at_5: answerable(&|one| one.shown().count() as f64 / one.relevant as f64),
            mrr: answerable(&|one| {
                one.places.first().map_or(0.0, |&place| (place as f64 + 1.0).recip())
            }),
            ndcg_at_5: answerable(&Outcome::ndcg),
            callable: answerable(&|one| one.is_callable.into()),
            good_when_answerable: answerable(&|one| (one.quality == Match::Good).into()),
            flagged_when_unanswerable: mean(|one| one.relevant == 0, &|one| {
                (one.quality != Match::Good).into()
            }),
            tokens_per_answer: mean(|_| true, &|one| one.tokens as f64),
        }
    }
}
