//! How each contender is installed, started, searched and called.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::workload::PROBE_SERVER;
use crate::catalog::REPLAY;
use crate::gateway::{self, Gateway, relayed};
use crate::install::{Bundle, Registry};
use crate::ranking::evaluator::kept_models;
use crate::sandbox::Sandbox;
use crate::supervised::output_of;
use crate::workspace::{self, Profile};

const COMPRESSOR: Bundle = Bundle {
    name: "mcp-compressor",
    registry: Registry::PyPi,
    packages: &["mcp-compressor==0.38.2"],
};
const RATEL: Bundle = Bundle {
    name: "ratel",
    registry: Registry::PyPi,
    packages: &["ratel-ai==0.12.0", "mcp==1.30.0"],
};
const FASTMCP: Bundle =
    Bundle { name: "fastmcp", registry: Registry::PyPi, packages: &["fastmcp==4.2.12"] };

#[derive(Clone, Copy, PartialEq)]
pub enum Contender {
    /// The probe server with nothing in between.
    Direct,
    /// toolscout with every list cached.
    Warm,
    /// toolscout on its first run.
    Cold,
    /// toolscout with every list and vector cached, and the English model.
    Hybrid,
    Compressor,
    Ratel,
    FastMcp,
}

impl Contender {
    pub const ALL: [Self; 7] = [
        Self::Direct,
        Self::Warm,
        Self::Cold,
        Self::Hybrid,
        Self::Compressor,
        Self::Ratel,
        Self::FastMcp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Warm => "toolscout",
            Self::Cold => "toolscout, cold",
            Self::Hybrid => "toolscout, hybrid",
            Self::Compressor => "mcp-compressor",
            Self::Ratel => "Ratel",
            Self::FastMcp => "FastMCP",
        }
    }

    pub fn bundle(self) -> Option<Bundle> {
        match self {
            Self::Direct | Self::Warm | Self::Cold | Self::Hybrid => None,
            Self::Compressor => Some(COMPRESSOR),
            Self::Ratel => Some(RATEL),
            Self::FastMcp => Some(FASTMCP),
        }
    }

    /// Does all that comes before the clock starts, and returns the command to time.
    pub fn prepare(self, sandbox: &Sandbox, servers: &Map<String, Value>) -> Result<Command> {
        let config = sandbox.write("mcp.json", json!({"mcpServers": servers}).to_string())?;
        let front = |file| workspace::root().join("xtask/peers").join(file);
        let (program, arguments) = match self {
            Self::Warm | Self::Cold => {
                let gateway = Gateway::over(sandbox, Profile::Release, servers)?;
                if self == Self::Warm {
                    gateway.warm_cache(sandbox)?;
                }
                return Ok(gateway.command(sandbox, "serve"));
            }
            Self::Hybrid => {
                let gateway = Gateway::over(sandbox, Profile::Release, servers)?;
                let cache = sandbox.path("toolscout/cache");
                std::fs::create_dir_all(&cache)?;
                std::os::unix::fs::symlink(
                    kept_models().join("toolscout/cache/models"),
                    cache.join("models"),
                )?;
                let command = |name| {
                    let mut command = gateway.command(sandbox, name);
                    command.args(["--model", "english"]);
                    command
                };
                let warming = output_of(command("search").args(["--explain", "probe"]))?;
                ensure!(warming.contains("hybrid"), "the model was not used:\n{warming}");
                return Ok(command("serve"));
            }
            Self::Direct => {
                let recording =
                    servers[PROBE_SERVER]["args"][0].as_str().context("no recording")?;
                (Profile::Release.binary(REPLAY), vec![recording.into()])
            }
            Self::Compressor => {
                (COMPRESSOR.program("mcp-compressor"), vec!["--config".into(), config])
            }
            Self::Ratel => (RATEL.program("python"), vec![front("ratel_front.py"), config]),
            Self::FastMcp => (FASTMCP.program("python"), vec![front("fastmcp_front.py"), config]),
        };
        let mut command = sandbox.command(program);
        command.args(arguments);
        Ok(command)
    }

    pub fn search_tool(self) -> Option<&'static str> {
        match self {
            Self::Direct | Self::Compressor => None,
            Self::Warm | Self::Cold | Self::Hybrid => Some(gateway::SEARCH),
            Self::Ratel => Some("search_capabilities"),
            Self::FastMcp => Some("search_tools"),
        }
    }

    pub fn full_name(self, server: &str, tool: &str) -> String {
        let separator = if self == Self::FastMcp { "_" } else { "__" };
        format!("{server}{separator}{tool}")
    }

    /// The tool and arguments that reach `tool` on the probe server.
    pub fn probe_call(self, tool: &str, arguments: Value) -> (String, Value) {
        let name = self.full_name(PROBE_SERVER, tool);
        match self {
            Self::Direct => (tool.into(), arguments),
            Self::Warm | Self::Cold | Self::Hybrid => {
                (gateway::CALL.into(), relayed(&name, arguments))
            }
            Self::Compressor => (
                format!("{PROBE_SERVER}_invoke_tool"),
                json!({"tool_name": tool, "tool_input": arguments}),
            ),
            Self::Ratel => ("invoke_tool".into(), json!({"toolId": name, "args": arguments})),
            Self::FastMcp => ("call_tool".into(), relayed(&name, arguments)),
        }
    }
}
