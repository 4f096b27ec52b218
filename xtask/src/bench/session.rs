//! One contender's life from spawn to exit. Only answers that were checked are counted.

use std::collections::HashSet;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use xtask_replay::{ECHO_TOOL, MEGABYTE_TOOL, megabyte};

use super::contender::Contender;
use super::workload::{PROBE_SERVER, Workload};
use crate::mcp_client::McpClient;
use crate::sandbox::Sandbox;
use crate::workspace::Profile;

const FIRST_QUERY: &str = "echo a benchmark probe";
const MOST_SMALL_CALLS: usize = 2000;
const MOST_LARGE_CALLS: usize = 40;

/// Times are in milliseconds.
#[derive(Default)]
pub struct Samples {
    pub first_list: Vec<f64>,
    pub list_kb: Vec<f64>,
    pub first_search: Vec<f64>,
    pub search: Vec<f64>,
    pub answer_kb: Vec<f64>,
    pub first_call: Vec<f64>,
    pub small_call: Vec<f64>,
    pub large_call: Vec<f64>,
    pub resident_mb: Vec<f64>,
}

struct Session<'a> {
    contender: Contender,
    client: McpClient,
    spawned: Instant,
    time_per_measure: Duration,
    samples: &'a mut Samples,
}

pub fn measure(
    contender: Contender,
    workload: &Workload,
    time_per_measure: Duration,
    samples: &mut Samples,
) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let servers = workload.catalog.mock_servers(&sandbox, Profile::Release)?;
    let mut command = contender.prepare(&sandbox, &servers)?;
    let spawned = Instant::now();
    let client = McpClient::connect(&mut command)?;
    let mut session = Session { contender, client, spawned, time_per_measure, samples };
    session.list()?;
    if let Some(search_tool) = contender.search_tool() {
        session.search(search_tool, workload)?;
    }
    session.call()?;
    session.samples.resident_mb.extend(resident_mb(session.client.process_id()));
    Ok(())
}

impl Session<'_> {
    fn list(&mut self) -> Result<()> {
        let list = self.client.list_tools()?;
        let (needed, _) = self.contender.probe_call(ECHO_TOOL, json!({}));
        ensure!(list.value.iter().any(|tool| tool.name == needed), "the list lacks {needed}");
        if self.contender != Contender::Direct {
            self.samples.first_list.push(milliseconds(list.arrived - self.spawned));
            self.samples.list_kb.push(list.value.iter().map(|tool| kilobytes(&tool.json)).sum());
        }
        Ok(())
    }

    fn search(&mut self, tool: &str, workload: &Workload) -> Result<()> {
        let mut search = |query: &str| self.client.call(tool, json!({"query": query}));
        let first = search(FIRST_QUERY)?;
        let probe = self.contender.full_name(PROBE_SERVER, ECHO_TOOL);
        ensure!(first.value.contains(&probe), "the first search lacks {probe}:\n{}", first.value);

        let names =
            workload.names.iter().map(|(server, tool)| self.contender.full_name(server, tool));
        let names: HashSet<_> = names.collect();
        let queries = &workload.queries;
        let mut answers =
            repeat(self.time_per_measure, queries.len(), |index| search(&queries[index]))?;
        let asked = answers.len();
        let between_names = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
        answers.retain(|answer| answer.value.split(between_names).any(|word| names.contains(word)));
        ensure!(
            2 * answers.len() > asked,
            "only {} of {asked} searches found a tool",
            answers.len()
        );

        // An answer given before every server was in would look fast, and differ from this one.
        let settled = search(FIRST_QUERY)?;
        ensure!(first.value == settled.value, "the first search was incomplete:\n{}", first.value);

        self.samples.first_search.push(milliseconds(first.arrived - self.spawned));
        self.samples.search.extend(answers.iter().map(|answer| milliseconds(answer.took)));
        self.samples.answer_kb.extend(answers.iter().map(|answer| kilobytes(&answer.value)));
        Ok(())
    }

    fn call(&mut self) -> Result<()> {
        let mut call = |tool: &str, message: &str, expected: &str| {
            let (relay, arguments) = self.contender.probe_call(tool, json!({"message": message}));
            let result = self.client.call(&relay, arguments)?;
            ensure!(result.value == expected, "{tool} answered {:.200}", result.value);
            Ok(milliseconds(result.took))
        };
        self.samples.first_call.push(call(ECHO_TOOL, "first", "first")?);
        self.samples.small_call.extend(repeat(self.time_per_measure, MOST_SMALL_CALLS, |index| {
            let message = format!("call {index}");
            call(ECHO_TOOL, &message, &message)
        })?);
        let expected = megabyte();
        // The mock builds its megabyte on the first call, and buffers grow to hold it.
        call(MEGABYTE_TOOL, "", &expected)?;
        let large =
            repeat(self.time_per_measure, MOST_LARGE_CALLS, |_| call(MEGABYTE_TOOL, "", &expected));
        self.samples.large_call.extend(large?);
        Ok(())
    }
}

/// Runs `step` at least once, then until `most` runs are done or the time is up.
fn repeat<T>(time: Duration, most: usize, step: impl FnMut(usize) -> Result<T>) -> Result<Vec<T>> {
    let deadline = Instant::now() + time;
    (0..most).take_while(|&index| index == 0 || Instant::now() < deadline).map(step).collect()
}

/// The process alone, without its servers. Only Linux tells.
fn resident_mb(process_id: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    let kibibytes: f64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024. / 1e6)
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn kilobytes(text: &str) -> f64 {
    text.len() as f64 / 1e3
}
