//! Whether the best hit is likely to be what was asked for, or only the closest thing there is.

use super::signals::{Signal, Signals};
use crate::{Encoder, Match};

/// What tells a need that the catalog serves from one that it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Confidence {
    /// The most points that one tool has for its likeness to the query.
    pub likeness: f32,
    /// The share of the query's words that no tool has.
    pub unknown_share: f32,
    /// The best cosine of a tool's words with the query.
    pub topic: f32,
    /// The logarithm of its number of words. The longer a query, the less any tool resembles it.
    pub length: f32,
}

/// An encoder of many languages reads words that the catalog lacks, so those count for less.
const MOST_UNKNOWN_IF_MULTILINGUAL: f32 = 0.3;

impl Confidence {
    pub(crate) fn note(&mut self, values: &Signals, points: &Signals) {
        let others = [Signal::Arguments, Signal::Siblings, Signal::StandInWords];
        let others: f32 = others.into_iter().map(|signal| points[signal]).sum();
        self.likeness = self.likeness.max(points.total() - others);
        self.topic = self.topic.max(values[Signal::Topic]);
    }

    /// The weights are those of a logistic regression; see `eval/fit.py`.
    pub(crate) fn verdict(&self, encoder: Option<&dyn Encoder>) -> Match {
        let Some(encoder) = encoder else {
            let is_good = 0.42 * self.likeness - 5.1 * self.unknown_share > 0.4;
            return if is_good { Match::Good } else { Match::Weak };
        };
        let most = if encoder.is_multilingual() { MOST_UNKNOWN_IF_MULTILINGUAL } else { 1.0 };
        let unknown = self.unknown_share.min(most);
        match 0.35 * self.likeness - 2.4 * unknown + 6.5 * self.topic + 0.77 * self.length {
            odds if odds > 5.95 => Match::Good,
            odds if odds > 2.0 => Match::Weak,
            _ => Match::None,
        }
    }
}
