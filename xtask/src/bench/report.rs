//! A run as Markdown tables and as JSON.

use std::fs;

use anyhow::{Context, Result};
use serde_json::json;

use super::chart;
use super::figures::{Figures, OURS, Series, Table, figure};
use super::plan::Plan;
use super::targets::{Verdict, verdicts};
use super::workload::Workloads;
use crate::workspace::{root, target_dir};

pub fn publish(
    plan: &Plan,
    workloads: &Workloads,
    figures: &Figures,
    machine: &str,
    writes_docs: bool,
) -> Result<()> {
    let verdicts = verdicts(plan, figures);
    let targets = format!("{}\nMeasured in one run on {machine}.\n", targets_table(&verdicts));
    let details = details(workloads, figures);
    println!("{details}\n{targets}");

    let summary = |it: &Series| {
        json!({
            "part": it.table.0, "tools": it.table.1.tools(), "row": it.row, "column": it.column,
            "median": it.median(), "p99": it.p99(), "samples": it.samples.len(),
        })
    };
    let all: Vec<_> = figures.0.iter().map(summary).collect();
    let results =
        json!({"machine": machine, "quick": !plan.is_full, "targets": verdicts, "figures": all});
    let path = target_dir().join("bench.json");
    fs::write(&path, format!("{results:#}\n"))?;
    eprintln!("The results are in {}", path.display());

    if writes_docs {
        let page = root().join("docs/benchmarks.md");
        let text = replace_part(&fs::read_to_string(&page)?, "targets", &targets)?;
        fs::write(&page, replace_part(&text, "figures", &details)?)?;
        fs::write(page.with_extension("svg"), chart::draw(&verdicts))?;
    }
    Ok(())
}

/// Asked before the run, since other work at that time tells how far to trust it.
pub fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, name)| name);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let load = fs::read_to_string("/proc/loadavg").ok().and_then(|all| {
        Some(format!(", with a load average of {} at its start", all.split_once(' ')?.0))
    });
    format!("{cores} cores of {model}, under {}{}", std::env::consts::OS, load.unwrap_or_default())
}

fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|---|{}\n{rows}", head.join(" | "), "--:|".repeat(head.len() - 1))
}

fn targets_table(verdicts: &[Verdict]) -> String {
    let row = |verdict: &Verdict| {
        let amount = |value| format!("{} {}", figure(value), verdict.unit);
        let against =
            verdict.against.as_ref().map(|(who, value)| format!("{who}: {}", amount(*value)));
        let outcome = verdict.holds.map(|holds| if holds { "holds" } else { "**misses**" });
        vec![
            verdict.path.clone(),
            verdict.ours.map_or("–".into(), amount),
            against.unwrap_or("–".into()),
            verdict.ratio.map_or("–".into(), figure),
            verdict.limit.to_string(),
            outcome.unwrap_or("not run").into(),
        ]
    };
    table(&["Path", "toolscout", "Beside", "Ratio", "At most", "Result"], verdicts.iter().map(row))
}

fn details(workloads: &Workloads, figures: &Figures) -> String {
    let mut tables = distinct(figures.0.iter().map(|series| series.table));
    tables.sort();
    let section = |(part, size): Table| {
        let own = || figures.0.iter().filter(move |series| series.table == (part, size));
        let columns = distinct(own().map(|series| series.column));
        let row = |row: &str| {
            let cells = columns.iter().map(|column| figures.get((part, size), row, column));
            [row.into()].into_iter().chain(cells.map(|it| it.map_or("–".into(), cell))).collect()
        };
        // Our own column has every row, in the order that they were measured.
        let rows = own().filter(|series| series.column == OURS).chain(own());
        let rows = distinct(rows.map(|series| series.row.as_str())).into_iter().map(row);
        let title: String = workloads.of(&[size]).map(|workload| &*workload.title).collect();
        format!("### {part:?}, {title}\n\n{}", table(&[&[""], &columns[..]].concat(), rows))
    };
    tables.into_iter().map(section).collect::<Vec<_>>().join("\n")
}

fn cell(series: &Series) -> String {
    let p99 = series.p99().map(|p99| format!(" ({})", figure(p99)));
    figure(series.median()) + &p99.unwrap_or_default()
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.fold(Vec::new(), |mut seen, one| {
        seen.extend((!seen.contains(&one)).then_some(one));
        seen
    })
}

/// Puts `part` between the page's two marks of that name.
fn replace_part(page: &str, name: &str, part: &str) -> Result<String> {
    let (start, end) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
    let pieces =
        page.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)));
    let (before, after) =
        pieces.with_context(|| format!("the page has no marks for its {name}"))?;
    Ok([before, &start, part, &end, after].concat())
}

#[test]
fn the_page_has_the_marks_that_a_run_writes_between() {
    let page = include_str!("../../../docs/benchmarks.md");
    for name in ["targets", "figures"] {
        let written = replace_part(page, name, "new\n").unwrap();
        assert!(written.contains(&format!("<!-- {name} -->\nnew\n<!-- /{name} -->")));
        assert_eq!(replace_part(&written, name, "new\n").unwrap(), written);
    }
}
