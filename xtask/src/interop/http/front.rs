//! `toolscout serve --http`, in a sandbox of its own.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::gateway::Gateway;
use crate::sandbox::{Sandbox, path_with_node};
use crate::service::{Service, announced_port};
use crate::workspace::Profile;

pub const TOKEN: &str = "a-fake-bearer-token";

pub struct Front {
    pub service: Service,
    _home: Sandbox,
}

impl Front {
    pub fn with_token(servers: &Value) -> Result<Self> {
        Self::start(servers, &[], Some(TOKEN))
    }

    /// Lists the servers' own tools, and asks for no token.
    pub fn transparent(servers: &Value) -> Result<Self> {
        Self::start(servers, &["--no-auth", "--tool-search", "false"], None)
    }

    fn start(servers: &Value, flags: &[&str], token: Option<&str>) -> Result<Self> {
        let home = Sandbox::new()?;
        let servers = servers.as_object().context("servers come in an object")?;
        let mut gateway = Gateway::over(&home, Profile::Debug, servers)?;
        gateway.env.insert("PATH", path_with_node()?);
        let mut serve = gateway.command(&home, "serve");
        serve.args(["--http", "127.0.0.1:0"]).args(flags);
        serve.envs(token.map(|token| ("TOOLSCOUT_TOKEN", token)));
        let service = Service::start(&mut serve, announced_port)?;
        Ok(Self { service, _home: home })
    }

    pub fn url(&self) -> String {
        self.service.url("/mcp")
    }
}
