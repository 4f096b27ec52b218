//! What toolscout must achieve, as ratios of figures from one run.

use serde::Serialize;

use super::contender::Contender;
use super::figures::{DIRECT, Figures, OURS, Part, Table};
use super::library::{BM25S, ENCODE_CATALOG, ENCODE_QUERY, ONNX, RANK};
use super::plan::{Plan, Row};
use super::proxy::{Dialect, HISTORIES, LITELLM, first_byte};
use super::quiet::{ENCODING, IDLE};
use super::session::*;
use super::usage::{PEAK, RESIDENT};
use super::workload::Size::{self, Huge, Large, Medium, Small};

const HYBRID: &str = Contender::Hybrid.name();
const RATEL: &str = Contender::Ratel.name();
const PEERS: &[&str] = &[Contender::Compressor.name(), RATEL, Contender::FastMcp.name()];

#[derive(Clone, Copy)]
enum Statistic {
    Median,
    P99,
    /// The median, less that of a direct connection.
    Added,
}

/// Where a figure is found.
#[derive(Clone, Copy)]
struct Place<'a>(Table, &'a str, Statistic);

fn median(part: Part, size: Size, row: &str) -> Place<'_> {
    Place((part, size), row, Statistic::Median)
}

fn gateway(size: Size, row: &str) -> Place<'_> {
    median(Part::Gateway, size, row)
}

impl Place<'_> {
    fn added(self) -> Self {
        Self(self.0, self.1, Statistic::Added)
    }

    fn read(self, figures: &Figures, column: &str) -> Option<f64> {
        let Self(table, row, statistic) = self;
        let series = figures.get(table, row, column)?;
        match statistic {
            Statistic::Median => Some(series.median()),
            Statistic::P99 => series.p99(),
            Statistic::Added => Some(series.median() - figures.get(table, row, DIRECT)?.median()),
        }
    }
}

/// A target as a run has found it.
#[derive(Serialize)]
pub struct Verdict {
    pub path: String,
    pub unit: &'static str,
    pub ours: Option<f64>,
    /// Whose figure the ratio is to, and that figure. Without one, `limit` is that of our own.
    pub against: Option<(String, f64)>,
    pub ratio: Option<f64>,
    pub limit: f64,
    /// `None` if a figure is missing.
    pub holds: Option<bool>,
}

struct Judge<'a> {
    plan: &'a Plan,
    figures: &'a Figures,
    verdicts: Vec<Verdict>,
}

/// Where to look, and the columns of which the best counts.
type Side<'a> = (Place<'a>, &'a [&'a str]);

impl Judge<'_> {
    fn ratio(&mut self, row: Row, path: &str, ours: Side<'_>, theirs: Side<'_>, limit: f64) {
        let best = |(place, columns): Side<'_>| {
            let all =
                columns.iter().filter_map(|&it| Some((it.into(), place.read(self.figures, it)?)));
            all.min_by(|a: &(String, f64), b| a.1.total_cmp(&b.1))
        };
        let unit = if ours.0.1.ends_with("MB") { "MB" } else { "ms" };
        let (ours, against) = (best(ours).map(|(_, figure)| figure), best(theirs));
        // Noise can make an added time negative, and no ratio to that means anything.
        let ratio = ours.zip(against.as_ref().filter(|it| it.1 > 0.)).map(|(ours, it)| ours / it.1);
        let holds = ratio.map(|ratio| ratio <= limit);
        if self.plan.wants(&[row]) {
            self.verdicts.push(Verdict {
                path: path.into(),
                unit,
                ours,
                against,
                ratio,
                limit,
                holds,
            });
        }
    }

    fn beside_peers(&mut self, row: Row, path: &str, place: Place<'_>, limit: f64) {
        self.ratio(row, path, (place, &[OURS]), (place, PEERS), limit);
    }

    fn tenfold(&mut self, what: &str, more: Place<'_>, less: Place<'_>) {
        self.ratio(
            Row::Scale,
            &format!("Ten times the {what}"),
            (more, &[OURS]),
            (less, &[OURS]),
            12.,
        );
    }
}

pub fn verdicts(plan: &Plan, figures: &Figures) -> Vec<Verdict> {
    let mut judge = Judge { plan, figures, verdicts: Vec::new() };
    let of = |path: &str, size: Size| format!("{path}, {} tools", size.tools());
    for size in [Medium, Large] {
        judge.beside_peers(
            Row::List,
            &of("Spawn to first list", size),
            gateway(size, FIRST_LIST),
            0.1,
        );
    }
    for size in [Medium, Large] {
        let (path, place) = (of("Spawn to first hybrid answer", size), gateway(size, FIRST_SEARCH));
        judge.ratio(Row::FirstSearch, &path, (place, &[HYBRID]), (place, PEERS), 0.5);
    }
    for (call, [time, cpu]) in [("Small call", SMALL_CALL), ("1 MB call", LARGE_CALL)] {
        judge.beside_peers(
            Row::Call,
            &format!("{call}, added time"),
            gateway(Medium, time).added(),
            0.5,
        );
        judge.beside_peers(Row::Call, &format!("{call}, CPU time"), gateway(Medium, cpu), 0.5);
    }
    for (size, limit) in [(Medium, 0.5), (Large, 0.1)] {
        judge.beside_peers(Row::Search, &of("Lexical search", size), gateway(size, SEARCH), limit);
    }
    let rank = median(Part::Library, Large, RANK);
    judge.ratio(
        Row::Rank,
        &of("Ranking in process", Large),
        (rank, &[OURS]),
        (rank, &[BM25S]),
        0.25,
    );
    let [query, catalog] =
        [ENCODE_QUERY, ENCODE_CATALOG].map(|row| median(Part::Library, Medium, row));
    for size in [Medium, Large] {
        let (path, ours): (_, Side<'_>) =
            (of("Hybrid search", size), (gateway(size, SEARCH), &[HYBRID]));
        let ratel: Side<'_> = (gateway(Small, SEARCH), &[Contender::RatelHybrid.name()]);
        judge.ratio(Row::Hybrid, &path, ours, ratel, 0.1);
        judge.ratio(
            Row::Hybrid,
            &format!("{path}, to a bare encoding"),
            ours,
            (query, &[ONNX]),
            1.5,
        );
    }
    judge.ratio(
        Row::Encoding,
        &of("Encoding a catalog", Medium),
        (catalog, &[OURS]),
        (catalog, &[ONNX]),
        1.,
    );
    for size in [Medium, Large] {
        judge.beside_peers(Row::Memory, &of("Memory, lexical", size), gateway(size, RESIDENT), 0.5);
    }
    let memory = gateway(Medium, RESIDENT);
    judge.ratio(
        Row::Memory,
        &of("Memory, hybrid", Medium),
        (memory, &[HYBRID]),
        (memory, &[RATEL]),
        1.,
    );
    for dialect in Dialect::ALL {
        let (path, row) = (format!("Proxy, {dialect:?}, added to first byte"), first_byte(dialect));
        let place = median(Part::Proxy, Medium, &row).added();
        judge.ratio(Row::Proxy, &path, (place, &[OURS]), (place, &[LITELLM]), 0.1);
    }
    for (what, row) in [
        ("first list", FIRST_LIST),
        ("first answer", FIRST_SEARCH),
        ("search", SEARCH),
        ("peak memory", PEAK),
    ] {
        judge.tenfold(&format!("tools: {what}"), gateway(Huge, row), gateway(Large, row));
    }
    let [more, less] = [HUGE_CALL[0], LARGE_CALL[0]].map(|row| gateway(Medium, row).added());
    judge.tenfold("payload: added time", more, less);
    judge.tenfold("payload: peak memory", gateway(Medium, HUGE_CALL_PEAK), gateway(Medium, PEAK));
    let [less, more] = HISTORIES.map(|(rows, _)| rows.map(|row| median(Part::Proxy, Small, row)));
    judge.tenfold("history: added time", more[0].added(), less[0].added());
    judge.tenfold("history: peak memory", more[1], less[1]);
    let p99 = Place((Part::Background, Large), SMALL_CALL[0], Statistic::P99);
    judge.ratio(
        Row::Background,
        "Small call while encoding, p99",
        (p99, &[ENCODING]),
        (p99, &[OURS]),
        1.5,
    );
    if plan.wants(&[Row::Idle]) {
        let ours = median(Part::Background, Large, IDLE).read(figures, OURS);
        let (path, holds) = ("Idle, CPU time a second".into(), ours.map(|ours| ours == 0.));
        judge.verdicts.push(Verdict {
            path,
            unit: "ms",
            ours,
            against: None,
            ratio: None,
            limit: 0.,
            holds,
        });
    }
    judge.verdicts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_held_to_what_the_best_peer_adds() {
        let (mut figures, table) = (Figures::default(), (Part::Gateway, Medium));
        for (column, small, large) in
            [(DIRECT, 1., 1.), (OURS, 3., 4.), (PEERS[0], 9., 5.), (RATEL, 5., 9.)]
        {
            figures.column(table, column).add(SMALL_CALL[0], [small]);
            figures.column(table, column).add(LARGE_CALL[0], [large]);
        }
        let verdicts = verdicts(&Plan::new(vec![Row::Call], false), &figures);
        let found: Vec<_> = verdicts.iter().map(|verdict| (verdict.ratio, verdict.holds)).collect();
        assert_eq!(
            found,
            [(Some(0.5), Some(true)), (None, None), (Some(0.75), Some(false)), (None, None)]
        );
        assert_eq!(verdicts[0].against, Some((RATEL.into(), 4.)));
    }
}
