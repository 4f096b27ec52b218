//! Every sample of a run, by table, row and column.

use std::time::Duration;

use serde::Serialize;

use super::workload::Size;

/// The column that others' times are given on top of.
pub const DIRECT: &str = "direct";
pub const OURS: &str = "toolscout";

/// With fewer samples the 99th percentile is just the slowest one.
const SAMPLES_FOR_P99: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Part {
    Gateway,
    Background,
    Library,
    Proxy,
    Commands,
}

pub type Table = (Part, Size);

pub struct Series {
    pub table: Table,
    pub row: String,
    pub column: &'static str,
    pub samples: Vec<f64>,
}

/// In the order of their first samples.
#[derive(Default)]
pub struct Figures(pub Vec<Series>);

/// Takes the samples of one column of one table.
pub struct Column<'a> {
    figures: &'a mut Figures,
    table: Table,
    name: &'static str,
}

impl Figures {
    pub fn column(&mut self, table: Table, name: &'static str) -> Column<'_> {
        Column { figures: self, table, name }
    }

    fn position(&self, table: Table, row: &str, column: &str) -> Option<usize> {
        self.0.iter().position(|it| it.table == table && it.row == row && it.column == column)
    }

    pub fn get(&self, table: Table, row: &str, column: &str) -> Option<&Series> {
        self.0.get(self.position(table, row, column)?)
    }
}

impl Column<'_> {
    pub fn add(&mut self, row: &str, samples: impl IntoIterator<Item = f64>) {
        let (table, column, samples) = (self.table, self.name, Vec::from_iter(samples));
        match self.figures.position(table, row, column) {
            _ if samples.is_empty() => {}
            Some(known) => self.figures.0[known].samples.extend(samples),
            None => self.figures.0.push(Series { table, row: row.into(), column, samples }),
        }
    }
}

impl Series {
    pub fn median(&self) -> f64 {
        percentile(&self.samples, 50)
    }

    pub fn p99(&self) -> Option<f64> {
        (self.samples.len() >= SAMPLES_FOR_P99).then(|| percentile(&self.samples, 99))
    }
}

/// By nearest rank, of at least one sample.
fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// With two digits that count, or as a whole number.
pub fn figure(value: f64) -> String {
    let limits = [10., 1., 0.1, 0.01].iter();
    let decimals = limits.filter(|&&limit| value != 0. && value.abs() < limit).count();
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let descending: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(percentile(&descending, 99), 198.);
        assert_eq!(percentile(&[9., 1., 4.], 50), 4.);
    }

    #[test]
    fn figures_keep_two_digits() {
        let shown = [0., 0.0123, 0.456, 7.89, 1234.4].map(figure);
        assert_eq!(shown, ["0", "0.012", "0.46", "7.9", "1234"]);
    }
}
