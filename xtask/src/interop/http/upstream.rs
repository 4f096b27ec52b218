//! The servers behind the gateway: server-everything on each transport, and our own fixture.

use anyhow::Result;
use serde_json::{Value, json};

use super::{python, script};
use crate::interop::servers::NODE_SERVERS;
use crate::sandbox::Sandbox;
use crate::service::Service;

#[derive(Clone, Copy)]
pub enum Transport {
    Stdio,
    Http,
    Sse,
}

impl Transport {
    pub const ALL: [Self; 3] = [Self::Stdio, Self::Http, Self::Sse];

    /// Also the server's `type` in a config.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Sse => "sse",
        }
    }
}

pub struct Everything {
    pub definition: Value,
    _running: Option<Service>,
}

impl Everything {
    pub fn start(sandbox: &Sandbox, transport: Transport) -> Result<Self> {
        let program = NODE_SERVERS.program("mcp-server-everything");
        let (mode, path) = match transport {
            Transport::Stdio => {
                return Ok(Self { definition: json!({"command": program}), _running: None });
            }
            Transport::Http => ("streamableHttp", "/mcp"),
            Transport::Sse => ("sse", "/sse"),
        };
        let service = Service::on_free_port(|port| {
            let mut command = sandbox.command_with_node(program)?;
            command.arg(mode).env("PORT", port.to_string());
            Ok(command)
        })?;
        let definition = json!({"type": transport.name(), "url": service.url(path)});
        Ok(Self { definition, _running: Some(service) })
    }
}

/// The server with what the conformance scenarios need, speaking only `revision`.
pub fn fixture(revision: &str) -> Value {
    let arguments = json!(["-B", script("upstream/main.py"), revision]);
    json!({"command": python(), "args": arguments, "prefix": false})
}
