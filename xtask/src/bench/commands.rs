//! Each command from spawn to exit, with a warm cache and no model.

use anyhow::{Context, Result};
use serde_json::json;
use xtask_replay::ECHO_TOOL;

use super::PROBES;
use super::contender::{Contender, Stage};
use super::figures::{Figures, Part};
use super::library::printed_samples;
use super::plan::{Plan, Row};
use super::usage::PEAK;
use super::workload::{PROBE_SERVER, Size, Workloads};
use crate::sandbox::Sandbox;

const COLUMNS: [&str; 3] = ["Time, ms", "CPU ms", PEAK];

pub fn measure(plan: &Plan, workloads: &Workloads, figures: &mut Figures) -> Result<()> {
    let sizes = [Size::Small, Size::Medium, Size::Large];
    for workload in workloads.of(&sizes).filter(|_| plan.wants(&[Row::Commands])) {
        eprintln!("Commands, {}", workload.title);
        let files = Sandbox::new()?;
        let servers = workload.catalog.mock_servers(&files, plan.profile)?;
        let stage = Stage::new(Contender::Warm, &servers, plan.profile)?;
        let (queries, probe) =
            (workloads.write_queries(&files)?, format!("{PROBE_SERVER}__{ECHO_TOOL}"));
        let queries = queries.to_string_lossy();
        // Each with what it must print.
        let commands: &[(&str, &[&str], &str)] = &[
            ("search", &["echo a benchmark probe"], &probe),
            ("call", &[&probe, r#"{"message":"an echo"}"#], "an echo"),
            ("status", &[], PROBE_SERVER),
            ("catalog", &[], ECHO_TOOL),
            ("eval", &["--json", &queries], "lexical"),
            ("cost", &["--json"], PROBE_SERVER),
            ("lint", &["--json"], "findings"),
            ("doctor", &["--json"], "sections"),
            ("refresh", &[PROBE_SERVER], PROBE_SERVER),
            ("logs", &["--json", PROBE_SERVER], ""),
            ("add", &["another", "--", "true"], "another"),
            ("disable", &[PROBE_SERVER], PROBE_SERVER),
            ("remove", &[PROBE_SERVER], PROBE_SERVER),
            ("setup", &["--client", "cursor", "--yes"], "cursor"),
        ];
        for &(name, arguments, expected) in commands {
            // Each run gets its config anew, since some edit it.
            let run = |_| {
                let (own, sandbox) = (stage.toolscout(name)?, &stage.sandbox);
                let mut timed = sandbox.command(plan.profile.binary(PROBES));
                timed.args(["command", expected]).arg(own.get_program());
                if name == "setup" {
                    sandbox.write(
                        "home/.cursor/mcp.json",
                        json!({"mcpServers": servers}).to_string(),
                    )?;
                    let home = sandbox.path("first-run");
                    std::fs::remove_dir_all(&home).ok();
                    timed.arg(name).env("TOOLSCOUT_HOME", home).env("HF_HUB_OFFLINE", "1");
                } else {
                    timed.args(own.get_args());
                    timed.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
                }
                // No client of this machine's may be found, nor its settings.
                timed.env("TOOLSCOUT_SYSTEM_ROOT", sandbox.path("system")).env("PATH", "");
                printed_samples(timed.args(arguments))
            };
            let runs = plan.repeat(2 * plan.rounds, run);
            for mut run in runs.with_context(|| format!("{name} on {}", workload.title))? {
                for column in COLUMNS {
                    let samples = run.remove(column).unwrap_or_default();
                    figures
                        .column((Part::Commands, workload.size), column)
                        .add(&format!("`{name}`"), samples);
                }
            }
        }
    }
    Ok(())
}
