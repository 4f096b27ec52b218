//! An agent loop on an official Python SDK, which sends one request whenever it is given a URL.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Stdio};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::PYTHON_SDKS;
use super::backend::{Api, KEY};
use crate::catalog::Catalog;
use crate::sandbox::Sandbox;
use crate::supervised::Supervised;
use crate::workspace::root;

/// The search that the agent asks for.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Search {
    None,
    Hosted,
    Regex,
    /// It runs the search itself, and answers with the provider's references.
    Client,
}

#[derive(Clone, Copy)]
pub struct Sdk {
    pub api: Api,
    pub search: Search,
    pub is_streamed: bool,
}

impl Sdk {
    pub fn name(self) -> String {
        let search = match self.search {
            Search::None => "ordinary tools",
            Search::Hosted => "hosted search",
            Search::Regex => "hosted regex search",
            Search::Client => "its own search",
        };
        let streamed = if self.is_streamed { ", streamed" } else { "" };
        format!("{} sdk with {search}{streamed}", self.api.name())
    }

    pub fn start(self, catalog: &Catalog) -> Result<Agent> {
        let home = Sandbox::new()?;
        let job = json!({
            "api": self.api.name(), "search": self.search, "streamed": self.is_streamed,
            "key": KEY, "servers": catalog.servers,
        });
        let mut python = home.command(PYTHON_SDKS.program("python"));
        python.arg("-B").arg(root().join("xtask/interop/proxy/converse.py"));
        python.arg(home.write("job.json", job.to_string())?);
        let mut process = Supervised::spawn(&mut python, Stdio::piped())?;
        let output = BufReader::new(process.child.stdout.take().context("no output pipe")?);
        Ok(Agent { process, output, _home: home })
    }
}

/// One response, as the SDK read it.
#[derive(Deserialize)]
pub struct Response {
    pub text: String,
    /// The searches that it showed, each with its result, in the provider's own blocks.
    pub searches: usize,
    pub calls: usize,
}

pub struct Agent {
    process: Supervised,
    output: BufReader<ChildStdout>,
    _home: Sandbox,
}

impl Agent {
    pub fn send_to(&mut self, url: &str) -> Result<Response> {
        writeln!(self.process.child.stdin.as_mut().context("no input pipe")?, "{url}")?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        serde_json::from_str(&line).with_context(|| self.process.log_tail())
    }
}
