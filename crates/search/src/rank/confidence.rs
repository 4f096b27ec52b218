//! Whether the best hit is likely to be what was asked for, or only the closest thing there is.

use super::signals::{Signal, Signals};
use crate::Match;

/// What tells a need that the catalog serves from one that it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Confidence {
    /// The most points that one tool has for its likeness to the query.
    pub likeness: f32,
    /// The share of the query's words that no tool has.
    pub unknown_share: f32,
    /// How near the catalog's words come to the query's in meaning.
    pub familiarity: f32,
    /// The best cosine of a passage with the query.
    pub closeness: f32,
}

impl Confidence {
    pub(crate) fn note(&mut self, values: &Signals, points: &Signals) {
        let priors = points[Signal::Arguments] + points[Signal::Siblings];
        self.likeness = self.likeness.max(points.total() - priors);
        self.closeness = self.closeness.max(values[Signal::Passage]);
    }

    /// The weights are those of a logistic regression; see `eval/fit.py`.
    pub(crate) fn verdict(&self, is_hybrid: bool) -> Match {
        if !is_hybrid {
            let is_good = 0.5 * self.likeness - 2.0 * self.unknown_share > 1.0;
            return if is_good { Match::Good } else { Match::Weak };
        }
        match 0.5 * self.likeness - 2.0 * self.unknown_share
            + 0.0 * self.familiarity
            + 0.0 * self.closeness
        {
            odds if odds > 3.0 => Match::Good,
            odds if odds > -90.0 => Match::Weak,
            _ => Match::None,
        }
    }
}
