//! What one case runs on: a fresh sandbox with a client, the gateway and the real servers.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::clients::Client;
use super::model::{CLOSING_WORDS, Call, ScriptedModel, Seen};
use super::servers;
use crate::gateway::Gateway;
use crate::sandbox::{SYSTEM_PATH, Sandbox};
use crate::supervised::output_of;
use crate::workspace::Profile;

pub struct Stage {
    client: Client,
    sandbox: Sandbox,
    gateway: Gateway,
}

impl Stage {
    pub fn new(client: Client) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let mut gateway = Gateway::over(&sandbox, Profile::Debug, &servers::set_up(&sandbox)?)?;
        gateway.env.insert("PATH", path_with_node()?);
        Ok(Self { client, sandbox, gateway })
    }

    pub fn project(&self) -> PathBuf {
        self.sandbox.path(servers::PROJECT)
    }

    pub fn warm_cache(&self) -> Result<()> {
        self.gateway.warm_cache(&self.sandbox)
    }

    /// Fails unless exactly these servers, in name order, started since the last check.
    pub fn expect_starts(&self, expected: &[&str]) -> Result<()> {
        let starts = servers::take_starts(&self.sandbox)?;
        ensure!(starts == expected, "started {starts:?}, expected {expected:?}");
        Ok(())
    }

    /// Runs the client while the model makes these calls, one a turn.
    pub fn play(&self, script: Vec<Call>) -> Result<Seen> {
        let calls = script.len();
        let model = ScriptedModel::start(self.client.dialect(), script)?;
        let mut client = self.client.command(&self.sandbox, &self.gateway, &model.url())?;
        let output = output_of(client.env("PATH", &self.gateway.env["PATH"]));
        let (seen, output) = (model.finish()?, output?);
        ensure!(output.contains(CLOSING_WORDS), "the client stopped early: {output}");
        ensure!(seen.results.len() == calls, "{} results for {calls} calls", seen.results.len());
        Ok(seen)
    }
}

/// Asks Node where it is, because a version manager's shim needs the user's own home.
fn path_with_node() -> Result<PathBuf> {
    let node = output_of(Command::new("node").args(["--print", "process.execPath"]))?;
    let folder = Path::new(node.trim()).parent().context("node has no folder")?;
    Ok(format!("{}:{SYSTEM_PATH}", folder.display()).into())
}
