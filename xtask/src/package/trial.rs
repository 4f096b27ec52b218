//! What a new user does first, in a new home and off the network.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Launcher, Workshop};
use crate::gateway::{CALL_READ, SEARCH, relayed};
use crate::mcp_client::McpClient;
use crate::namespace::loopback_only;
use crate::sandbox::Sandbox;
use crate::supervised::output_of;

pub const SERVERS: &str = "toolscout-examples";
const CONFIG: &str = "mcp.json";
const QUERY: &str = "miles to kilometres";
const TOOL: &str = "calc__convert_length";
const ANSWER: &str = "42.164813 km";

pub fn binary(workshop: &Workshop, launcher: Launcher) -> Result<()> {
    let user = User::new(workshop, launcher)?;
    user.expect(&["--version"], env!("CARGO_PKG_VERSION"))?;
    user.expect(&["search", "-c", CONFIG, "-n", "1", "--json", QUERY], TOOL)?;
    user.expect(&["call", "-c", CONFIG, TOOL, &marathon().to_string()], ANSWER)?;
    user.expect(&["completions", "bash"], "complete -F")?;
    user.expect(&["man"], ".SH SYNOPSIS")?;
    user.use_gateway(&["serve", "-c", CONFIG])
}

/// For the library's example `toolbox`.
pub fn library(workshop: &Workshop, launcher: Launcher) -> Result<()> {
    let user = User::new(workshop, launcher)?;
    user.expect(&[CONFIG], "3 words")?;
    user.use_gateway(&["--serve", CONFIG])
}

fn marathon() -> Value {
    json!({"value": 26.2, "from": "mi", "to": "km"})
}

struct User {
    home: Sandbox,
    namespace: Option<Command>,
    launcher: Launcher,
}

impl User {
    fn new(workshop: &Workshop, launcher: Launcher) -> Result<Self> {
        let home = Sandbox::new()?;
        let calc = json!({"command": workshop.folder.path(SERVERS), "args": ["calc"]});
        let config = json!({"mcpServers": {"calc": calc}, "toolscout": {"model": "none"}});
        home.write(&format!("work/{CONFIG}"), config.to_string())?;
        Ok(Self { home, namespace: loopback_only(), launcher })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.command("env");
        if let Some(unshare) = &self.namespace {
            command.arg(unshare.get_program()).args(unshare.get_args());
        }
        command.args(&self.launcher).args(args);
        command
    }

    fn expect(&self, args: &[&str], wanted: &str) -> Result<()> {
        let printed = output_of(&mut self.command(args))?;
        ensure!(printed.contains(wanted), "{args:?} did not print {wanted:?}, but:\n{printed}");
        Ok(())
    }

    /// A launcher must pass a client's streams through too.
    fn use_gateway(&self, args: &[&str]) -> Result<()> {
        let mut client = McpClient::connect(&mut self.command(args))?;
        let found = client.call(SEARCH, json!({"query": QUERY}))?.value;
        let answer = client.call(CALL_READ, relayed(TOOL, marathon()))?.value;
        ensure!(found.contains(TOOL) && answer.contains(ANSWER), "it answered:\n{found}\n{answer}");
        Ok(())
    }
}
