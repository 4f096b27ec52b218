//! Prints the samples as a Markdown table.

use super::contender::Contender;
use super::session::Samples;

/// With fewer samples the 99th percentile is just the slowest one.
const SAMPLES_FOR_P99: usize = 100;

pub fn print(title: &str, results: &[(Contender, Samples)]) {
    let direct = results.iter().find(|(contender, _)| *contender == Contender::Direct);
    let row = |label: &str, cell: &dyn Fn(&Samples) -> Option<String>| {
        let cells = results.iter().map(|(_, samples)| cell(samples).unwrap_or("–".into()));
        println!("| {label} | {} |", cells.collect::<Vec<_>>().join(" | "));
    };
    let medians = |label, series: fn(&Samples) -> &[f64]| {
        row(label, &|samples| median(series(samples)).map(figure));
    };
    let added = |label, series: fn(&Samples) -> &[f64]| {
        row(label, &|samples| {
            let (own, base) = (median(series(samples))?, median(series(&direct?.1))?);
            let is_base = std::ptr::eq(samples, &direct?.1);
            Some(if is_base { figure(base) } else { format!("+{}", figure(own - base)) })
        });
    };

    let names: Vec<_> = results.iter().map(|(contender, _)| contender.name()).collect();
    println!("\n### {title}\n\n| | {} |\n|---|{}", names.join(" | "), "--:|".repeat(names.len()));
    medians("Spawn to first list, ms", |s| &s.first_list);
    medians("Spawn to first search answer, ms", |s| &s.first_search);
    medians("Search, median, ms", |s| &s.search);
    row("Search, p99, ms", &|s| {
        percentile(&s.search, 99).filter(|_| s.search.len() >= SAMPLES_FOR_P99).map(figure)
    });
    medians("First call to a server, ms", |s| &s.first_call);
    added("Small call, ms", |s| &s.small_call);
    added("1 MB call, ms", |s| &s.large_call);
    medians("Resident memory, MB", |s| &s.resident_mb);
    medians("First list, kB", |s| &s.list_kb);
    medians("Search answer, kB", |s| &s.answer_kb);
    row("Samples: search, small, 1 MB", &|s| {
        Some(format!("{}, {}, {}", s.search.len(), s.small_call.len(), s.large_call.len()))
    });
}

fn median(samples: &[f64]) -> Option<f64> {
    percentile(samples, 50)
}

/// By nearest rank.
fn percentile(samples: &[f64], percent: usize) -> Option<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

fn figure(value: f64) -> String {
    let decimals = [10., 1., 0.1].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let descending: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(percentile(&descending, 99), Some(198.));
        assert_eq!(median(&[9., 1., 4.]), Some(4.));
        assert_eq!(median(&[]), None);
    }

    #[test]
    fn figures_keep_two_digits() {
        assert_eq!([0.0123, 0.456, 7.89, 1234.4].map(figure), ["0.012", "0.46", "7.9", "1234"]);
    }
}
