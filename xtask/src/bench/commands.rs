//! Each command from spawn to exit, with a warm cache and no model.

use anyhow::{Context, Result};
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
        ];
        for &(name, arguments, expected) in commands {
            let own = stage.toolscout(name)?;
            let mut timed = stage.sandbox.command(plan.profile.binary(PROBES));
            timed
                .args(["command", expected])
                .arg(own.get_program())
                .args(own.get_args())
                .args(arguments);
            timed.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
            let runs = plan.repeat(2 * plan.rounds, |_| printed_samples(&mut timed));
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
