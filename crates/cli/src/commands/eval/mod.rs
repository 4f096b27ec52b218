mod metrics;
mod queries;

use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use toolscout_engine::Engine;
use toolscout_search::tidy;

use self::metrics::{Metrics, Outcome};
use self::queries::QueriesFile;
use crate::output::{print_json, print_text, table};
use crate::progress::{get_ready, wait_for_lists};
use crate::sources::ToolFlags;
use crate::style::Text;
use crate::tokens::count_tokens;

/// What a model asks for unless it says otherwise.
const MAX_RESULTS: usize = 5;

/// Measure how well search finds the tools that labelled queries mean
#[derive(clap::Args)]
#[command(after_help = r#"Each line of QUERIES is like
  {"query": "post to a channel", "relevant": [{"server": "slack", "tool": "post_message"}]}
An empty "relevant" marks a need that no tool serves.

Example:
  toolscout eval --catalog tools.json queries.jsonl"#)]
pub struct Eval {
    #[command(flatten)]
    tools: ToolFlags,
    /// How many of the worst misses to show
    #[arg(long, value_name = "N", default_value = "10")]
    misses: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    queries: PathBuf,
}

#[derive(Serialize)]
struct Report {
    ranking: &'static str,
    /// Why the chosen model was not used.
    reason: Option<String>,
    tools: usize,
    #[serde(flatten)]
    metrics: Metrics,
    misses: Vec<Miss>,
}

#[derive(Serialize)]
struct Miss {
    query: String,
    /// `None` if the answer does not even name it.
    rank: Option<usize>,
    wanted: Vec<String>,
    got: Vec<String>,
}

impl Eval {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let file = QueriesFile::read(&self.queries)?;
        let outcome = self.tools.load()?.run(ExitCode::FAILURE, async |engine| {
            let mut report = evaluate(engine, file).await?;
            report.misses.sort_by_key(|miss| std::cmp::Reverse(miss.rank.unwrap_or(usize::MAX)));
            report.misses.truncate(self.misses);
            if self.json {
                print_json(&serde_json::to_string(&report)?)?;
            } else {
                print_text(describe(&report))?;
            }
            Ok(ExitCode::SUCCESS)
        });
        outcome.await
    }
}

async fn evaluate(engine: &Engine, file: QueriesFile) -> anyhow::Result<Report> {
    wait_for_lists(engine).await;
    let snapshot = engine.snapshot();
    let catalog = snapshot.catalog();
    let labelled = file.label(catalog)?;
    let reason = get_ready(engine).await;
    let (mut outcomes, mut misses) = (Vec::new(), Vec::new());
    for case in labelled {
        let found = engine.search(&case.query, MAX_RESULTS).await;
        anyhow::ensure!(
            std::sync::Arc::ptr_eq(&found.snapshot, &snapshot),
            "the tools changed while they were measured; run it again"
        );
        let (text, in_full) = found.answer().render_with_full_hits();
        let hits = || found.results.hits.iter().map(|hit| hit.tool);
        let outcome = Outcome {
            places: Outcome::places(hits(), &case.relevant),
            relevant: case.relevant.len(),
            quality: found.results.quality,
            tokens: count_tokens(&text),
            is_callable: in_full.iter().any(|tool| case.relevant.contains(tool)),
        };
        if outcome.relevant > 0 && !outcome.hits_within(MAX_RESULTS) {
            let name = |id| catalog[id].name().to_owned();
            misses.push(Miss {
                rank: outcome.places.first().map(|place| place + 1),
                wanted: case.relevant.into_iter().map(name).collect(),
                got: hits().take(3).map(name).collect(),
                query: case.query,
            });
        }
        outcomes.push(outcome);
    }
    let ranking = if snapshot.index.is_hybrid() { "hybrid" } else { "lexical" };
    Ok(Report {
        ranking,
        reason,
        tools: catalog.entries().len(),
        metrics: Metrics::of(&outcomes),
        misses,
    })
}

fn describe(report: &Report) -> Text {
    let metrics = &report.metrics;
    let percent = |share: Option<f64>| share.map(|share| format!("{:.1}%", 100.0 * share));
    let fraction = |share: Option<f64>| share.map(|share| format!("{share:.3}"));
    let rows = [
        ("hit@1", percent(metrics.hit_at_1)),
        ("hit@5", percent(metrics.hit_at_5)),
        ("hit@15", percent(metrics.hit_at_15)),
        ("recall@5", percent(metrics.recall_at_5)),
        ("MRR", fraction(metrics.mrr)),
        ("nDCG@5", fraction(metrics.ndcg_at_5)),
        ("Callable from the first answer", percent(metrics.callable)),
        ("Answerable, called good", percent(metrics.good_when_answerable)),
        ("Unanswerable, called weak or none", percent(metrics.flagged_when_unanswerable)),
        ("Tokens per answer (o200k)", metrics.tokens_per_answer.map(|mean| format!("{mean:.0}"))),
    ];
    let rows = rows.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?]));
    let lead = format!(
        "{} queries over {} tools, {} ranking{}\n\n",
        metrics.queries,
        report.tools,
        report.ranking,
        report.reason.as_ref().map_or(String::new(), |why| format!(": {why}")),
    );
    let mut text = Text::from(lead) + table(["MEASURE", "VALUE"], rows);
    if !report.misses.is_empty() {
        let rows = report.misses.iter().map(|miss| {
            let rank = miss.rank.map_or("-".into(), |rank| rank.to_string());
            [
                tidy::one_line(tidy::cut(&miss.query, 70)),
                rank,
                miss.wanted.join("\n"),
                miss.got.join("\n"),
            ]
        });
        text = text + "\n\n" + table(["WORST MISSES", "RANK", "WANTED", "GOT"], rows);
    }
    text
}
