//! How the tasks run toolscout.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::sandbox::Sandbox;
use crate::supervised::output_of;
use crate::workspace::Profile;

pub const PACKAGE: &str = "toolscout-cli";
pub const SEARCH: &str = "search_tools";
pub const CALL_READ: &str = "call_read_tool";
pub const CALL: &str = "call_tool";
pub const FIXED_TOOLS: [&str; 3] = [SEARCH, CALL_READ, CALL];

/// A toolscout binary with a config, and a cache that starts out empty.
pub struct Gateway {
    pub binary: PathBuf,
    pub config: PathBuf,
    pub env: BTreeMap<&'static str, PathBuf>,
}

impl Gateway {
    pub fn with_config(sandbox: &Sandbox, profile: Profile, config: PathBuf) -> Self {
        let env = [("TOOLSCOUT_HOME", sandbox.path("toolscout")), ("HF_HUB_OFFLINE", "1".into())];
        Self { binary: profile.binary("toolscout"), config, env: env.into() }
    }

    /// Search is lexical, so that no result depends on a downloaded model.
    pub fn over(sandbox: &Sandbox, profile: Profile, servers: &Map<String, Value>) -> Result<Self> {
        let config = json!({"mcpServers": servers, "toolscout": {"model": "none"}});
        Ok(Self::with_config(
            sandbox,
            profile,
            sandbox.write("toolscout.json", config.to_string())?,
        ))
    }

    pub fn command(&self, sandbox: &Sandbox, subcommand: &str) -> Command {
        let mut command = sandbox.command(&self.binary);
        command.arg(subcommand).arg("--config").arg(&self.config).envs(&self.env);
        command
    }

    pub fn warm_cache(&self, sandbox: &Sandbox) -> Result<()> {
        output_of(&mut self.command(sandbox, "status")).context("cannot warm the cache")?;
        Ok(())
    }
}

/// The arguments of either call tool.
pub fn relayed(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}
