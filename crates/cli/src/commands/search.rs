use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, BufReader};
use toolscout_engine::{Engine, Found};
use toolscout_search::{Form, Hit, tidy};

use crate::output::{print_json, print_text, table};
use crate::progress::get_ready;
use crate::sources::ToolFlags;
use crate::style::Text;

/// Show what the model would get for a query
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout search -c .mcp.json post a message to a channel
  toolscout search -c .mcp.json select:slack__post_message
  toolscout search -c .mcp.json '+github issue'
  toolscout search --catalog tools.json --json - < queries.txt")]
pub struct Search {
    #[command(flatten)]
    tools: ToolFlags,
    /// How many hits to show in full
    #[arg(long, short = 'n', value_name = "N", default_value = "5")]
    limit: NonZeroUsize,
    /// Show how the query was read, and what each hit scored for
    #[arg(long)]
    explain: bool,
    /// Print one line of JSON for each query
    #[arg(long)]
    json: bool,
    /// Words, select:NAMES, +WORD or regex:PATTERN; - reads one query a line
    #[arg(required = true)]
    query: Vec<String>,
}

#[derive(Serialize)]
struct Report<'a> {
    query: &'a str,
    r#match: &'static str,
    hits: Vec<ReportedHit<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<Explanation<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Explanation<'a> {
    ranking: &'static str,
    read_as: &'a str,
    likeness: f32,
    topic: f32,
    length: f32,
    unknown_share: f32,
}

impl<'a> Explanation<'a> {
    fn of(found: &'a Found) -> Self {
        let (results, confidence) = (&found.results, found.results.confidence);
        Self {
            ranking: if results.is_hybrid { "hybrid" } else { "lexical" },
            read_as: &results.read_as,
            likeness: confidence.likeness,
            topic: confidence.topic,
            length: confidence.length,
            unknown_share: confidence.unknown_share,
        }
    }
}

#[derive(Serialize)]
struct ReportedHit<'a> {
    name: &'a str,
    server: &'a str,
    tool: &'a str,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    signals: Option<BTreeMap<&'static str, f32>>,
}

impl Search {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        self.tools
            .load()?
            .run(ExitCode::FAILURE, async |engine| self.search_all(engine).await)
            .await
    }

    async fn search_all(&self, engine: &Engine) -> anyhow::Result<ExitCode> {
        get_ready(engine).await;
        if self.query != ["-"] {
            self.search(engine, &self.query.join(" ")).await?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            let line = String::from_utf8_lossy(&line);
            let query = line.trim_start_matches('\u{feff}').trim();
            if !query.is_empty() {
                self.search(engine, query).await?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn search(&self, engine: &Engine, query: &str) -> anyhow::Result<()> {
        let found = engine.search(query, self.limit.get()).await;
        if self.json {
            print_json(&serde_json::to_string(&self.report(query, &found))?)?;
        } else if self.explain {
            print_text(self.explanation(&found))?;
        } else {
            print_text(found.answer().render())?;
        }
        Ok(())
    }

    fn report<'a>(&self, query: &'a str, found: &'a Found) -> Report<'a> {
        let (limit, error) = match &found.results.form {
            Form::Selected(_) | Form::Listed => (usize::MAX, None),
            Form::Invalid(reason) => (0, Some(reason.as_str())),
            _ => (self.limit.get().max(found.results.named), None),
        };
        let hits = found.results.hits.iter().take(limit).map(|hit| {
            let entry = &found.snapshot.catalog()[hit.tool];
            ReportedHit {
                name: entry.name(),
                server: &entry.server().name,
                tool: entry.tool().name(),
                score: rounded(hit.score),
                signals: self.explain.then(|| {
                    hit.signals.iter().map(|(name, points)| (name, rounded(points))).collect()
                }),
            }
        });
        let explain = self.explain.then(|| Explanation::of(found));
        Report {
            query,
            r#match: found.results.quality.as_str(),
            hits: hits.collect(),
            error,
            explain,
        }
    }

    fn explanation(&self, found: &Found) -> Text {
        if found.results.form != Form::Ranked {
            return found.answer().render().into();
        }
        let row = |hit: &Hit| {
            let mut signals: Vec<_> =
                hit.signals.iter().filter(|(_, points)| points.abs() >= 0.05).collect();
            signals.sort_by(|a, b| b.1.total_cmp(&a.1));
            let reasons: Vec<_> =
                signals.iter().map(|(name, points)| format!("{name} {points:+.1}")).collect();
            let reasons =
                if hit.score == 1.0 { "named in the query".into() } else { reasons.join(", ") };
            [
                found.snapshot.catalog()[hit.tool].name().to_owned(),
                format!("{:.2}", hit.score),
                reasons,
            ]
        };
        let Explanation { ranking, read_as, unknown_share, .. } = Explanation::of(found);
        let lead = format!(
            "Read as: {}\nRanking: {ranking}\nMatch: {}; {:.0}% of the words are in no tool\n\n",
            tidy::one_line(read_as),
            found.results.quality.as_str(),
            100.0 * unknown_share,
        );
        let rows = found.results.hits.iter().take(self.limit.get()).map(row);
        Text::from(lead) + table(["TOOL", "SCORE", "POINTS"], rows)
    }
}

/// To four places, and never `-0.0`.
fn rounded(number: f32) -> f32 {
    (number * 1e4).round() / 1e4 + 0.0
}
