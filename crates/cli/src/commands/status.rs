use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use comfy_table::{ContentArrangement, Table, presets};
use serde::Serialize;
use tokio::task::JoinSet;
use toolscout_engine::Engine;
use toolscout_search::{OutageKind, tidy};

use super::exit_code;
use crate::output::{print_json, print_text};
use crate::sources::ConfigFlags;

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

#[derive(Serialize)]
struct Report {
    servers: Vec<Row>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    name: String,
    state: &'static str,
    tools: usize,
    list_age_seconds: Option<u64>,
    error: Option<String>,
}

impl Status {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = self.config.load()?.run(ExitCode::FAILURE, async |engine| {
            retry_failed(engine).await;
            engine.settle_all_lists().await;
            let report = Report { servers: rows(engine) };
            if self.json {
                print_json(&serde_json::to_string(&report)?)?;
            } else {
                print_text(&table(&report))?;
            }
            Ok(exit_code(report.servers.iter().all(|row| row.error.is_none())))
        });
        outcome.await
    }
}

/// A cached list must not make a server that no longer starts look well.
async fn retry_failed(engine: &Engine) {
    let failed = engine.pool().servers().iter().filter(|server| server.has_failed_before());
    let starts = failed.cloned().map(|server| async move { server.lease().await.is_ok() });
    starts.collect::<JoinSet<_>>().join_all().await;
}

fn rows(engine: &Engine) -> Vec<Row> {
    let snapshot = engine.snapshot();
    let tools: HashMap<_, _> =
        snapshot.catalog().servers().map(|(server, ids)| (&server.name, ids.len())).collect();
    let mut outages: HashMap<_, _> =
        engine.outages().into_iter().map(|outage| (outage.server, outage.kind)).collect();
    let row = |server: &toolscout_config::ServerConfig| {
        let (state, error) = match outages.remove(&server.name) {
            _ if server.disabled => ("disabled", None),
            Some(OutageKind::Failed(error)) => ("failed", Some(error)),
            Some(OutageKind::Starting) => ("starting", None),
            None => ("ready", None),
        };
        let listed = engine.upstream(&server.name).and_then(|upstream| upstream.status().listed);
        Row {
            name: server.name.clone(),
            state,
            tools: tools.get(&server.name).copied().unwrap_or_default(),
            list_age_seconds: listed.map(|(_, at)| at.elapsed().unwrap_or_default().as_secs()),
            error,
        }
    };
    engine.config().servers.iter().map(row).collect()
}

fn table(report: &Report) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(["SERVER", "STATE", "TOOLS", "LISTED", "LAST ERROR"]);
    for row in &report.servers {
        let listed = row.list_age_seconds.map_or("never".into(), |seconds| {
            let age = humantime::format_duration(Duration::from_secs(seconds)).to_string();
            format!("{} ago", age.split(' ').next().unwrap_or_default())
        });
        let error = row.error.clone().unwrap_or_default();
        table.add_row([
            tidy::one_line(&row.name),
            row.state.into(),
            row.tools.to_string(),
            listed,
            error,
        ]);
    }
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table.trim_fmt()
}
