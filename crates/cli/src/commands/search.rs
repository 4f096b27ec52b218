use std::num::NonZeroUsize;
use std::process::ExitCode;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, BufReader};
use toolscout_engine::{Engine, Found};
use toolscout_search::Form;

use crate::output::{print_json, print_text};
use crate::sources::ToolFlags;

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
}

#[derive(Serialize)]
struct ReportedHit<'a> {
    name: &'a str,
    server: &'a str,
    tool: &'a str,
    score: f32,
}

impl Search {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        self.tools
            .load()?
            .run(ExitCode::FAILURE, async |engine| self.search_all(engine).await)
            .await
    }

    async fn search_all(&self, engine: &Engine) -> anyhow::Result<ExitCode> {
        engine.settle().await;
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
        } else {
            print_text(&found.answer().render())?;
        }
        Ok(())
    }

    fn report<'a>(&self, query: &'a str, found: &'a Found) -> Report<'a> {
        let (limit, error) = match &found.results.form {
            Form::Selected(_) | Form::Listed => (usize::MAX, None),
            Form::Invalid(reason) => (0, Some(reason.as_str())),
            _ => (self.limit.get(), None),
        };
        let hits = found.results.hits.iter().take(limit).map(|hit| {
            let entry = &found.snapshot.catalog()[hit.tool];
            let score = (hit.score * 1e4).round() / 1e4;
            ReportedHit {
                name: entry.name(),
                server: &entry.server().name,
                tool: entry.tool().name(),
                score,
            }
        });
        Report { query, r#match: found.results.quality.as_str(), hits: hits.collect(), error }
    }
}
