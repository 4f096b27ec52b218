//! What a run measures, and how often.

use std::time::Duration;

use clap::ValueEnum;

use crate::workspace::Profile;

/// The rows of the table of targets, and the two groups of figures that have no target.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Row {
    List,
    FirstSearch,
    Call,
    Search,
    Rank,
    Hybrid,
    Encoding,
    Memory,
    Proxy,
    Scale,
    Background,
    Idle,
    Http,
    Commands,
}

pub struct Plan {
    rows: Vec<Row>,
    /// Whether it has peers, a model and large catalogs.
    pub is_full: bool,
    pub profile: Profile,
    pub rounds: usize,
    /// A request is repeated for no longer than this, which bounds the slow peers.
    pub time_per_measure: Duration,
}

impl Plan {
    pub fn new(rows: Vec<Row>, is_quick: bool) -> Self {
        let (profile, rounds, milliseconds) =
            if is_quick { (Profile::Debug, 1, 50) } else { (Profile::Release, 5, 600) };
        let time_per_measure = Duration::from_millis(milliseconds);
        Self { rows, is_full: !is_quick, profile, rounds, time_per_measure }
    }

    pub fn wants(&self, any_of: &[Row]) -> bool {
        self.rows.is_empty() || any_of.iter().any(|row| self.rows.contains(row))
    }

    pub fn fully_wants(&self, any_of: &[Row]) -> bool {
        self.is_full && self.wants(any_of)
    }

    pub fn needs_model(&self) -> bool {
        use Row::*;
        self.fully_wants(&[FirstSearch, Hybrid, Encoding, Memory, Background, Idle])
    }

    /// Each round, every one of `all` in turn, starting with another, so that none is always first.
    pub fn turns<'a, T>(&self, all: &'a [T]) -> impl Iterator<Item = (usize, &'a T)> + use<'a, T> {
        (0..self.rounds).flat_map(move |round| {
            all.iter().cycle().skip(round).take(all.len()).map(move |one| (round, one))
        })
    }

    /// Runs `step` at least once, then until `most` runs are done or the time is up.
    pub fn repeat<T>(
        &self,
        most: usize,
        step: impl FnMut(usize) -> anyhow::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        let started = std::time::Instant::now();
        let has_time = |&index: &usize| index == 0 || started.elapsed() < self.time_per_measure;
        (0..most).take_while(has_time).map(step).collect()
    }
}
