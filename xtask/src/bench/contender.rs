//! How each gateway is installed, started, searched and called.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::figures::{DIRECT, OURS};
use super::workload::PROBE_SERVER;
use super::{PROBES, http, models};
use crate::catalog::REPLAY;
use crate::gateway::{self, Gateway, relayed};
use crate::install::{Bundle, Registry};
use crate::mcp_client::McpClient;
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
    /// The same behind a process that only copies bytes: the least that a gateway can add.
    BareRelay,
    /// toolscout with every list cached.
    Warm,
    /// toolscout on its first run.
    Cold,
    /// toolscout with every list and vector cached, and the English model.
    Hybrid,
    Http,
    Compressor,
    Ratel,
    RatelHybrid,
    FastMcp,
}

/// A contender with all done that comes before the clock starts.
pub struct Stage {
    pub contender: Contender,
    pub sandbox: Sandbox,
    servers: Map<String, Value>,
    profile: Profile,
}

impl Stage {
    pub fn new(
        contender: Contender,
        servers: &Map<String, Value>,
        profile: Profile,
    ) -> Result<Self> {
        let stage = Self { contender, sandbox: Sandbox::new()?, servers: servers.clone(), profile };
        if contender == Contender::Hybrid {
            models::share_with_vectors(&stage.sandbox)?;
            let warming = output_of(stage.toolscout("search")?.args(["--explain", "probe"]))?;
            ensure!(warming.contains("hybrid"), "the model was not used:\n{warming}");
        } else if matches!(contender, Contender::Warm | Contender::Http) {
            output_of(&mut stage.toolscout("status")?).context("cannot warm the cache")?;
        }
        Ok(stage)
    }

    pub fn toolscout(&self, subcommand: &str) -> Result<Command> {
        let gateway = Gateway::over(&self.sandbox, self.profile, &self.servers)?;
        let mut command = gateway.command(&self.sandbox, subcommand);
        if self.contender == Contender::Hybrid {
            command.args(["--model", models::ENGLISH]);
        }
        Ok(command)
    }

    /// The command to time.
    pub fn command(&self) -> Result<Command> {
        use Contender::*;
        let config =
            self.sandbox.write("mcp.json", json!({"mcpServers": self.servers}).to_string())?;
        let front = |file| workspace::root().join("xtask/peers").join(file);
        let recording = self.servers[PROBE_SERVER]["args"][0].as_str().context("no recording")?;
        let replay = self.profile.binary(REPLAY);
        if self.contender == Cold {
            std::fs::remove_dir_all(self.sandbox.path("toolscout")).ok();
        }
        let (program, arguments) = match self.contender {
            Warm | Cold | Hybrid | Http => return self.toolscout("serve"),
            Direct => (replay, vec![recording.into()]),
            BareRelay => {
                (self.profile.binary(PROBES), vec!["relay".into(), replay, recording.into()])
            }
            Compressor => (COMPRESSOR.program("mcp-compressor"), vec!["--config".into(), config]),
            Ratel => (RATEL.program("python"), vec![front("ratel_front.py"), config]),
            RatelHybrid => (
                RATEL.program("python"),
                vec![front("ratel_front.py"), config, models::downloaded()?],
            ),
            FastMcp => (FASTMCP.program("python"), vec![front("fastmcp_front.py"), config]),
        };
        let mut command = self.sandbox.command(program);
        command.args(arguments);
        Ok(command)
    }
}

impl Contender {
    pub const ALL: [Self; 10] = [
        Self::Direct,
        Self::BareRelay,
        Self::Warm,
        Self::Cold,
        Self::Hybrid,
        Self::Http,
        Self::Compressor,
        Self::Ratel,
        Self::RatelHybrid,
        Self::FastMcp,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Direct => DIRECT,
            Self::BareRelay => "bare relay",
            Self::Warm => OURS,
            Self::Cold => "toolscout, cold",
            Self::Hybrid => "toolscout, hybrid",
            Self::Http => "toolscout, HTTP",
            Self::Compressor => "mcp-compressor",
            Self::Ratel => "Ratel",
            Self::RatelHybrid => "Ratel, hybrid",
            Self::FastMcp => "FastMCP",
        }
    }

    pub fn bundle(self) -> Option<Bundle> {
        match self {
            Self::Compressor => Some(COMPRESSOR),
            Self::Ratel | Self::RatelHybrid => Some(RATEL),
            Self::FastMcp => Some(FASTMCP),
            _ => None,
        }
    }

    pub fn is_gateway(self) -> bool {
        !matches!(self, Self::Direct | Self::BareRelay)
    }

    pub fn connect(self, command: &mut Command) -> Result<McpClient> {
        match self {
            Self::Http => McpClient::over(Box::new(http::McpWire::start(command)?)),
            _ => McpClient::connect(command),
        }
    }

    pub fn search_tool(self) -> Option<&'static str> {
        match self {
            Self::Direct | Self::BareRelay | Self::Compressor => None,
            Self::Warm | Self::Cold | Self::Hybrid | Self::Http => Some(gateway::SEARCH),
            Self::Ratel | Self::RatelHybrid => Some("search_capabilities"),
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
            Self::Direct | Self::BareRelay => (tool.into(), arguments),
            Self::Warm | Self::Cold | Self::Hybrid | Self::Http => {
                (gateway::CALL.into(), relayed(&name, arguments))
            }
            Self::Compressor => (
                format!("{PROBE_SERVER}_invoke_tool"),
                json!({"tool_name": tool, "tool_input": arguments}),
            ),
            Self::Ratel | Self::RatelHybrid => {
                ("invoke_tool".into(), json!({"toolId": name, "args": arguments}))
            }
            Self::FastMcp => ("call_tool".into(), relayed(&name, arguments)),
        }
    }
}
