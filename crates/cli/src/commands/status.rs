use std::process::ExitCode;
use std::time::Duration;

use toolscout_engine::Engine;
use toolscout_search::tidy;
use toolscout_servers::Upstream;

use super::exit_code;
use crate::health::{Health, Ranking};
use crate::output::{print_json, print_text, table};
use crate::sources::ConfigFlags;
use crate::style::{BAD, DOUBTFUL, FAINT, GOOD, Text, paint};

/// Show each server's state, tools, list age and last error
///
/// Starts only the servers that have no cached list, or whose last start failed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout status -c .mcp.json")]
pub struct Status {
    #[command(flatten)]
    config: ConfigFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = self.config.load()?.run(ExitCode::FAILURE, async |engine| {
            // A cached list must not make a server that no longer starts look well.
            report(engine, &Health::of(engine, Upstream::has_failed_before).await, self.json)
        });
        outcome.await
    }
}

pub(super) fn report(engine: &Engine, health: &Health, json: bool) -> anyhow::Result<ExitCode> {
    if json {
        print_json(&serde_json::to_string(health)?)?;
    } else {
        print_text(describe(health))?;
        for rule in &health.unmatched {
            print_text(paint(DOUBTFUL, "No tool matches ") + tidy::one_line(rule) + ".")?;
        }
        for row in health.servers.iter().filter(|row| !row.changes.is_empty()) {
            let command = engine.config().command_line("approve", &row.name);
            print_text(format!(
                "\nTools of {} have changed:\n{}Accept that with `{command}`.",
                tidy::one_line(&row.name),
                crate::changes::describe(&row.changes)
            ))?;
        }
    }
    Ok(exit_code(!health.has_failures()))
}

fn describe(report: &Health) -> Text {
    let rows = report.servers.iter().map(|row| {
        let listed = row.list_age_seconds.map_or("never".into(), |seconds| {
            let age = humantime::format_duration(Duration::from_secs(seconds)).to_string();
            format!("{} ago", age.split(' ').next().unwrap_or_default())
        });
        let style = match row.state {
            "ready" => GOOD,
            "failed" => BAD,
            "disabled" => FAINT,
            _ => DOUBTFUL,
        };
        [
            tidy::one_line(&row.name).into(),
            paint(style, row.state),
            row.tools.to_string().into(),
            listed.into(),
            row.error.clone().unwrap_or_default().into(),
        ]
    });
    let Ranking { ranking, model, reason } = &report.search;
    let detail =
        reason.clone().unwrap_or_else(|| format!("model {}", model.as_deref().unwrap_or_default()));
    table(["SERVER", "STATE", "TOOLS", "LISTED", "LAST ERROR"], rows)
        + format!("\n\nSearch is {ranking}: {detail}")
}
