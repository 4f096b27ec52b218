//! What the published agents must be able to do when `toolscout proxy` launches them.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;
use xtask_replay::ECHO_TOOL;

use super::agents::{Agent, Setup, give_key, launch};
use super::backend::Step::{Also, Answer, Use};
use super::backend::{self, Api, Errand, KEY, Record, Signatures, Step};
use super::{proxy_command, tools};
use crate::bench::synthetic;
use crate::catalog::Catalog;
use crate::gateway::SEARCH;
use crate::interop::Case;
use crate::interop::model::CLOSING_WORDS;
use crate::sandbox::Sandbox;
use crate::supervised::output_of;
use crate::workspace::{Profile, root};

const LOADS: usize = 2;
const SEARCHING_CODEX: Agent = Agent::Codex { model: Some("gpt-5.5") };
const CODE_MODE_CODEX: Agent = Agent::Codex { model: None };

/// Between them, these cover both holders of the backend's key.
#[derive(Clone, Copy)]
enum Route {
    /// The proxy holds the key, so the agent has none and needs the token.
    OurSearch,
    ClientSearch,
    NoProxy,
}

pub fn cases() -> Vec<Case> {
    let unknown = Agent::Codex { model: Some("qwen3-coder") };
    let agents = [Agent::ClaudeCode, SEARCHING_CODEX, CODE_MODE_CODEX, unknown];
    let ours = agents.into_iter().chain(Api::ALL.map(Agent::OpenCode)).map(|agent| {
        let name = format!("{}: loads and calls with our search", agent.name());
        Case::new(name, move || searches_with(SEARCH, agent, Route::OurSearch))
    });
    let own = [(Agent::ClaudeCode, "ToolSearch"), (SEARCHING_CODEX, "tool_search")];
    let own = own.map(|(agent, search)| {
        let name = format!("{}: loads and calls with --client-search", agent.name());
        Case::new(name, move || searches_with(search, agent, Route::ClientSearch))
    });
    let resumed = [Agent::ClaudeCode, unknown].map(|agent| {
        Case::new(format!("{}: resumes in a second launch", agent.name()), move || resumes(agent))
    });
    let others = [
        Case::new("codex in code mode: finds and calls with --client-search".into(), writes_code),
        Case::new("opencode: the first request shrinks by 90%".into(), shrinks),
    ];
    ours.chain(own).chain(resumed).chain(others).collect()
}

/// A search, a call with a search beside it, a call alone, and two calls at once.
fn loads_and_calls() -> Vec<Step> {
    let [a, b, c, d] = [0, 1, 2, 3].map(|turn| tools::errand(turn % LOADS, turn));
    vec![Use(a), Also(b), Use(c), Also(d), Answer]
}

/// The second launch has a new proxy, which remembers nothing.
fn resumes(agent: Agent) -> Result<()> {
    let later = [Use(tools::errand(0, 4)), Use(tools::errand(LOADS, 5)), Answer];
    let script = [loads_and_calls(), later.into()].concat();
    run(agent, Route::OurSearch, &tools::catalog(LOADS + 1)?, script)?.expect_searches(LOADS + 1)
}

fn searches_with(search: &str, agent: Agent, route: Route) -> Result<()> {
    let record = run(agent, route, &tools::catalog(LOADS)?, loads_and_calls())?;
    ensure!(record.offered(search), "the model was not offered {search}");
    record.expect_searches(LOADS)?;
    record.expect_one_growing_prompt()
}

/// Codex's one tool is then a custom one, in a namespace, in an `additional_tools` item.
fn writes_code() -> Result<()> {
    let Errand { query, arguments, expected, .. } = tools::errand(0, 0);
    let name = format!("mcp__{}__{ECHO_TOOL}", tools::PLACES[0].0);
    let exec = |code: String, expected| Errand {
        tool: "exec".into(),
        query: String::new(),
        arguments: json!({"input": code}),
        expected,
    };
    let find = format!("text(ALL_TOOLS.filter(tool => tool.description.includes({query:?})))");
    let call = format!("text(await tools.{name}({arguments}))");
    let script = vec![Use(exec(find, name)), Use(exec(call, expected)), Answer];
    run(CODE_MODE_CODEX, Route::ClientSearch, &tools::catalog(1)?, script)?
        .expect_one_growing_prompt()
}

fn shrinks() -> Result<()> {
    let data = root().join("../shared/data");
    let (source, catalog) = match data.exists() {
        true => ("popular", Catalog::read(&data, "popular")?),
        false => ("synthetic", synthetic::catalog(12, 100)?),
    };
    let size = |route| -> Result<usize> {
        Ok(run(Agent::OpenCode(Api::Messages), route, &catalog, vec![Answer])?.exchanges[0]
            .body
            .len())
    };
    let (direct, proxied) = (size(Route::NoProxy)?, size(Route::OurSearch)?);
    let saved = 100.0 * (1.0 - proxied as f64 / direct as f64);
    let tools = catalog.tool_count();
    println!("        {tools} {source} tools: {direct} bytes, then {proxied}; {saved:.1}% less");
    ensure!(saved >= 90.0, "the request is only {saved:.1}% smaller");
    Ok(())
}

/// Launches the agent once for each turn of the script.
fn run(agent: Agent, route: Route, catalog: &Catalog, script: Vec<Step>) -> Result<Record> {
    let sandbox = &Sandbox::new()?;
    let servers = &catalog.mock_servers(sandbox, Profile::Debug)?;
    let turns = script.iter().filter(|step| matches!(step, Answer)).count();
    backend::play(agent.api(), script, Signatures::Bound, |backend| {
        for turn in 0..turns {
            let setup = Setup { sandbox, backend, servers, resumes: turn > 0 };
            let output = output_of(&mut route.command(agent.command(&setup)?, &setup)?)?;
            ensure!(output.contains(CLOSING_WORDS), "the agent stopped early: {output}");
        }
        Ok(())
    })
}

impl Route {
    fn command(self, mut agent: Command, setup: &Setup) -> Result<Command> {
        let mut launcher = proxy_command(setup.sandbox, setup.backend)?;
        match self {
            Self::OurSearch => {
                launcher.env("TOOLSCOUT_BACKEND_KEY", KEY);
            }
            Self::ClientSearch => give_key(launcher.arg("--client-search")),
            Self::NoProxy => {
                give_key(agent.env("ANTHROPIC_BASE_URL", format!("{}/v1", setup.backend)));
                return Ok(agent);
            }
        }
        launch(&mut launcher, &agent);
        Ok(launcher)
    }
}
