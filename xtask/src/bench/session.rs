//! One gateway's life from spawn to exit. Only answers that were checked are counted.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use xtask_replay::{ECHO_TOOL, MEGABYTE_TOOL, megabyte};

use super::contender::{Contender, Stage};
use super::figures::{Column, milliseconds};
use super::plan::{Plan, Row};
use super::usage::Usage;
use super::workload::{PROBE_SERVER, Size, Workload};
use crate::mcp_client::{McpClient, Timed};

pub const FIRST_LIST: &str = "Spawn to first list, ms";
pub const FIRST_SEARCH: &str = "Spawn to first search answer, ms";
pub const SEARCH: &str = "Search, ms";
/// The rows of a call's time and of its CPU time.
pub const SMALL_CALL: [&str; 2] = ["Small call, ms", "Small call, CPU ms"];
pub const LARGE_CALL: [&str; 2] = ["1 MB call, ms", "1 MB call, CPU ms"];
pub const HUGE_CALL: [&str; 2] = ["10 MB call, ms", "10 MB call, CPU ms"];
pub const HUGE_CALL_PEAK: &str = "Peak memory with 10 MB calls, MB";

const FIRST_QUERY: &str = "echo a benchmark probe";
const MOST_SMALL_CALLS: usize = 2000;
const MOST_LARGE_CALLS: usize = 40;

static MEGABYTE: LazyLock<String> = LazyLock::new(megabyte);

pub struct Session<'a> {
    contender: Contender,
    client: McpClient,
    spawned: Instant,
    plan: &'a Plan,
}

impl<'a> Session<'a> {
    pub fn start(stage: &Stage, plan: &'a Plan) -> Result<Self> {
        let (contender, mut command) = (stage.contender, stage.command()?);
        let spawned = Instant::now();
        Ok(Self { contender, client: contender.connect(&mut command)?, spawned, plan })
    }

    pub fn usage(&self) -> Usage {
        Usage(self.client.process_id())
    }

    pub fn measure(
        mut self,
        workload: &Workload,
        queries: &[String],
        column: &mut Column<'_>,
    ) -> Result<()> {
        use Row::*;
        let (contender, plan) = (self.contender, self.plan);
        let list = self.client.list_tools()?;
        let (needed, _) = contender.probe_call(ECHO_TOOL, json!({}));
        ensure!(list.value.iter().any(|tool| tool.name == needed), "the list lacks {needed}");
        if contender.is_gateway() {
            column.add(FIRST_LIST, [milliseconds(list.arrived - self.spawned)]);
        }
        if contender.search_tool().is_some()
            && plan.wants(&[FirstSearch, Search, Hybrid, Memory, Scale, Http])
        {
            self.searches(workload, queries, column)?;
        }
        if plan.wants(&[Call, Memory, Scale, Http]) {
            column.add("First call to a server, ms", [self.echo("first")?]);
            self.calls(SMALL_CALL, column, Self::small_calls)?;
            self.large_calls(LARGE_CALL, 1, column)?;
        }
        self.usage().note_memory(column);
        if contender.is_gateway() {
            column
                .add("First list, kB", [list.value.iter().map(|tool| kilobytes(&tool.json)).sum()]);
        }
        let is_scaled = matches!(contender, Contender::Direct | Contender::Warm);
        if is_scaled && workload.size == Size::Medium && plan.wants(&[Scale]) {
            self.large_calls(HUGE_CALL, 10, column)?;
            column.add(HUGE_CALL_PEAK, self.usage().peak());
        }
        Ok(())
    }

    /// A search whose answer must have the probe.
    pub fn first_search(&mut self) -> Result<Timed<String>> {
        let first = self.search(FIRST_QUERY)?;
        let probe = self.contender.full_name(PROBE_SERVER, ECHO_TOOL);
        ensure!(first.value.contains(&probe), "the first search lacks {probe}:\n{}", first.value);
        Ok(first)
    }

    fn search(&mut self, query: &str) -> Result<Timed<String>> {
        self.client.call(self.contender.search_tool().unwrap_or_default(), json!({"query": query}))
    }

    /// No query is asked twice.
    fn searches(
        &mut self,
        workload: &Workload,
        queries: &[String],
        column: &mut Column<'_>,
    ) -> Result<()> {
        let (first, plan) = (self.first_search()?, self.plan);
        let searches =
            |session: &mut Self| plan.repeat(queries.len(), |at| session.search(&queries[at]));
        let (mut answers, cpu) = self.usage().during(|| searches(self))?;
        // An answer given before every server was in would look fast, and differ from this one.
        let settled = self.first_search()?;
        ensure!(first.value == settled.value, "the first search was incomplete:\n{}", first.value);

        let names =
            workload.names.iter().map(|(server, tool)| self.contender.full_name(server, tool));
        let (names, asked): (HashSet<_>, _) = (names.collect(), answers.len());
        let between_names = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
        answers.retain(|answer| answer.value.split(between_names).any(|word| names.contains(word)));
        // The smallest catalog has no tool for most of the queries.
        let least = if workload.size == Size::Small { 1 } else { asked / 2 + 1 };
        ensure!(answers.len() >= least, "only {} of {asked} searches found a tool", answers.len());

        column.add(FIRST_SEARCH, [milliseconds(first.arrived - self.spawned)]);
        column.add(SEARCH, answers.iter().map(|answer| milliseconds(answer.took)));
        column.add("Search, CPU ms", cpu);
        column.add("Search answer, kB", answers.iter().map(|answer| kilobytes(&answer.value)));
        Ok(())
    }

    fn call(&mut self, tool: &str, message: &str, expected: &str) -> Result<f64> {
        let (relay, arguments) = self.contender.probe_call(tool, json!({"message": message}));
        let result = self.client.call(&relay, arguments)?;
        ensure!(result.value == expected, "{tool} answered {:.200}", result.value);
        Ok(milliseconds(result.took))
    }

    pub fn echo(&mut self, message: &str) -> Result<f64> {
        self.call(ECHO_TOOL, message, message)
    }

    pub fn small_calls(&mut self) -> Result<Vec<f64>> {
        self.plan.repeat(MOST_SMALL_CALLS, |index| self.echo(&format!("call {index}")))
    }

    fn large_calls(&mut self, rows: [&str; 2], size: usize, column: &mut Column<'_>) -> Result<()> {
        let (message, expected) = (size.to_string(), MEGABYTE.repeat(size));
        let call = |session: &mut Self| session.call(MEGABYTE_TOOL, &message, &expected);
        // The mock builds its answer on the first call, and buffers grow to hold it.
        call(self)?;
        self.calls(rows, column, |session| session.plan.repeat(MOST_LARGE_CALLS, |_| call(session)))
    }

    fn calls(
        &mut self,
        [time_row, cpu_row]: [&str; 2],
        column: &mut Column<'_>,
        calls: impl FnOnce(&mut Self) -> Result<Vec<f64>>,
    ) -> Result<()> {
        let (times, cpu) = self.usage().during(|| calls(self))?;
        column.add(time_row, times);
        column.add(cpu_row, cpu.filter(|_| self.contender != Contender::Direct));
        Ok(())
    }
}

fn kilobytes(text: &str) -> f64 {
    text.len() as f64 / 1e3
}
