//! Measures ranking on labelled queries, and checks it against its targets.

pub mod evaluator;
mod targets;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::evaluator::Evaluator;
use self::targets::*;
use crate::catalog::Catalog;
use crate::workspace::{Profile, root};

const COLUMNS: [(&str, &str); 7] = [
    (HIT_1, "hit@1"),
    (HIT_5, "hit@5"),
    (HIT_15, "hit@15"),
    ("recallAt5", "recall@5"),
    ("callable", "Callable"),
    (GOOD, "Good"),
    (FLAGGED, "Flagged"),
];

pub fn run(data: Option<&Path>, is_quick: bool) -> Result<()> {
    let data = data.map(std::path::absolute).transpose()?;
    let evaluator = Evaluator::new(if is_quick { Profile::Debug } else { Profile::Release })?;
    let has_multilingual = data.is_some() && !is_quick;
    let mut table = Table { evaluator, has_multilingual, shortfalls: Vec::new() };
    table.evaluator.pull(ENGLISH)?;
    if has_multilingual {
        table.evaluator.pull(MULTILINGUAL)?;
    }
    println!(
        "| Queries | Count | Model | {} | Tokens |",
        COLUMNS.map(|(_, name)| name).join(" | ")
    );
    println!("|---|--:|---|{}", "--:|".repeat(COLUMNS.len() + 1));
    if let Some(data) = &data {
        table.real_catalogs(data)?;
    }
    table.languages()?;
    ensure!(table.shortfalls.is_empty(), "ranking falls short:\n{}", table.shortfalls.join("\n"));
    Ok(())
}

struct Table {
    evaluator: Evaluator,
    has_multilingual: bool,
    shortfalls: Vec<String>,
}

impl Table {
    fn real_catalogs(&mut self, data: &Path) -> Result<()> {
        let assorted = self.evaluator.sandbox.write("assorted.json", assorted_catalog(data)?)?;
        let has_multilingual = self.has_multilingual;
        for &(name, model, floors) in
            RUNS.iter().filter(|run| has_multilingual || run.1 != MULTILINGUAL)
        {
            let folder = if name.starts_with("eval/") { root() } else { data };
            let catalog = match name.trim_start_matches("eval/").split('/').next() {
                Some("assorted") => assorted.clone(),
                set => data.join(set.unwrap_or_default()).join("catalog.json"),
            };
            self.row(name, [catalog, folder.join(format!("{name}.jsonl"))], model, floors)?;
        }
        let names = self.evaluator.sandbox.write("names.jsonl", names_as_queries(data)?)?;
        let files = [data.join("popular/catalog.json"), names];
        self.row("popular, each tool's full name", files, ENGLISH, &[(HIT_1, 100.0)]).map(drop)
    }

    /// No language may be worse for the English encoder being there.
    fn languages(&mut self) -> Result<()> {
        for name in LANGUAGES.map(|language| format!("eval/languages/{language}")) {
            let files = || ["catalog.json", "queries.jsonl"].map(|f| root().join(&name).join(f));
            let lexical = self.row(&name, files(), NONE, &[])?;
            let floor = (HIT_5, percent(&lexical, HIT_5).unwrap_or(f64::INFINITY));
            self.row(&name, files(), ENGLISH, &[floor])?;
            if self.has_multilingual {
                self.row(&name, files(), MULTILINGUAL, &[floor])?;
            }
        }
        Ok(())
    }

    fn row(
        &mut self,
        name: &str,
        [catalog, queries]: [PathBuf; 2],
        model: &str,
        floors: &[Floor],
    ) -> Result<Value> {
        let report = self.evaluator.eval(&catalog, &queries, model)?;
        let cell = |key| percent(&report, key).map_or(String::new(), |value| format!("{value:.1}"));
        let cells = COLUMNS.map(|(key, _)| cell(key)).join(" | ");
        let tokens = report["tokensPerAnswer"].as_f64().unwrap_or_default();
        println!("| {name} | {} | {model} | {cells} | {tokens:.0} |", report["queries"]);
        for &(key, floor) in floors {
            if percent(&report, key).is_none_or(|value| value < floor) {
                self.shortfalls.push(format!("{name}, {model}: {key} {} < {floor}", cell(key)));
            }
        }
        Ok(report)
    }
}

/// Rounded as the report is, so that 0.85 is exactly 85.
fn percent(report: &Value, key: &str) -> Option<f64> {
    report[key].as_f64().map(|share| (share * 1e4).round() / 100.0)
}

fn assorted_catalog(data: &Path) -> Result<String> {
    let names = fs::read_to_string(root().join("eval/assorted/servers.txt"))?;
    let mut servers = Catalog::read(data, "large")?.servers;
    servers.retain(|server| names.lines().any(|name| name == server.name));
    ensure!(servers.len() == names.lines().count(), "large lacks some servers of servers.txt");
    Ok(json!({"servers": servers}).to_string())
}

fn names_as_queries(data: &Path) -> Result<String> {
    let mut lines = String::new();
    for server in Catalog::read(data, "popular")?.servers {
        for tool in &server.tools {
            let tool: Value = serde_json::to_value(tool)?;
            let name = tool["name"].as_str().unwrap_or_default();
            let relevant = json!([{"server": server.name, "tool": name}]);
            let line = json!({"query": format!("{}__{name}", server.name), "relevant": relevant});
            lines += &format!("{line}\n");
        }
    }
    Ok(lines)
}
