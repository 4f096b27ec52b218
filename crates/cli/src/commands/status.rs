use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use tokio::task::JoinSet;
use toolscout_engine::{Engine, Pace, Readiness};
use toolscout_search::{LOGIN_NEEDED, OutageKind, tidy};

use toolscout_servers::Change;

use super::exit_code;
use crate::output::{print_json, print_text, table};
use crate::progress::wait_for_lists;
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

#[derive(Serialize)]
struct Report {
    servers: Vec<Row>,
    search: Ranking,
}

/// What a search would do now.
#[derive(Serialize)]
struct Ranking {
    ranking: &'static str,
    model: Option<String>,
    reason: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    name: String,
    state: &'static str,
    tools: usize,
    list_age_seconds: Option<u64>,
    error: Option<String>,
    /// How its tools differ from their pins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change>,
}

impl Status {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = self.config.load()?.run(ExitCode::FAILURE, async |engine| {
            retry_failed(engine).await;
            wait_for_lists(engine).await;
            engine.settle_all_lists().await;
            let report = Report { servers: rows(engine), search: ranking(engine).await };
            if self.json {
                print_json(&serde_json::to_string(&report)?)?;
            } else {
                print_text(describe(&report))?;
                for row in report.servers.iter().filter(|row| !row.changes.is_empty()) {
                    let command = engine.config().command_line("approve", &row.name);
                    print_text(format!(
                        "\nTools of {} have changed:\n{}Accept that with `{command}`.",
                        tidy::one_line(&row.name),
                        crate::changes::describe(&row.changes)
                    ))?;
                }
            }
            Ok(exit_code(report.servers.iter().all(|row| row.error.is_none())))
        });
        outcome.await
    }
}

/// A cached list must not make a server that no longer starts look well.
async fn retry_failed(engine: &Engine) {
    let failed = engine.pool().servers().iter().filter(|server| server.has_failed_before());
    let starts = failed.cloned().map(|server| async move { server.lease(None).await.is_ok() });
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
            Some(OutageKind::Failed(error)) if error.starts_with(LOGIN_NEEDED) => {
                (LOGIN_NEEDED, Some(error))
            }
            Some(OutageKind::Failed(error)) => ("failed", Some(error)),
            Some(OutageKind::Starting) => ("starting", None),
            None => ("ready", None),
        };
        let listed = engine.upstream(&server.name).and_then(|upstream| upstream.status().listed);
        let pins = engine.upstream(&server.name).zip(listed.as_ref());
        let (changes, error) =
            match pins.map(|(upstream, (tools, _))| upstream.pins().changes(tools)) {
                Some(Err(unreadable)) => (Vec::new(), error.or(Some(unreadable.to_string()))),
                changes => (changes.and_then(Result::ok).unwrap_or_default(), error),
            };
        Row {
            changes,
            name: server.name.clone(),
            state,
            tools: tools.get(&server.name).copied().unwrap_or_default(),
            list_age_seconds: listed.map(|(_, at)| at.elapsed().unwrap_or_default().as_secs()),
            error,
        }
    };
    engine.config().servers.iter().map(row).collect()
}

/// Fetches nothing and waits for no long encoding.
async fn ranking(engine: &Engine) -> Ranking {
    let model = engine.config().settings.model.clone();
    let reason = match (&model, engine.has_model()) {
        (None, _) => Some("the model is none".into()),
        (_, Err(why)) => Some(why),
        (Some(name), Ok(false)) => Some(format!(
            "the model {name} is not ready; `toolscout model pull {name}` gets it, as does a search when online"
        )),
        (_, Ok(true)) => {
            let mut readiness = engine.readiness(&engine.snapshot(), Pace::Full);
            match readiness.wait_for(|readiness| *readiness != Readiness::Checking).await.as_deref()
            {
                Ok(Readiness::Hybrid) => None,
                Ok(Readiness::Lexical(why)) => why.clone().or(Some("there are no tools".into())),
                _ => Some("the tools are not indexed yet; the first search does that".into()),
            }
        }
    };
    Ranking { ranking: if reason.is_none() { "hybrid" } else { "lexical" }, model, reason }
}

fn describe(report: &Report) -> Text {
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
