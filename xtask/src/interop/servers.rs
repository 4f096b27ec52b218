//! The real servers behind the gateway, what they work on, and the log of their starts.

use std::fs;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::install::{Bundle, Registry};
use crate::sandbox::Sandbox;
use crate::supervised::output_of;

pub const NODE_SERVERS: Bundle = Bundle {
    name: "node-servers",
    registry: Registry::Npm,
    packages: &[
        "@modelcontextprotocol/server-everything@2026.8.31",
        "@modelcontextprotocol/server-filesystem@2026.8.31",
    ],
};
pub const PYTHON_SERVERS: Bundle = Bundle {
    name: "python-servers",
    registry: Registry::PyPi,
    packages: &["mcp-server-git==2026.10.19", "mcp-server-time==2026.10.19"],
};

/// A git repository in the sandbox. It is not the clients' working folder, so that its contents can
/// reach the model only through a server.
pub const PROJECT: &str = "project";
pub const FILE_NAME: &str = "log.txt";
pub const FILE_TEXT: &str = "The lighthouse lamp was lit at dusk";
pub const COMMIT_MESSAGE: &str = "Record the first night";
const START_LOG: &str = "starts.log";

/// Creates the project and returns the `mcpServers` that serve it.
pub fn set_up(sandbox: &Sandbox) -> Result<Map<String, Value>> {
    let project = sandbox.path(PROJECT);
    sandbox.write(&format!("{PROJECT}/{FILE_NAME}"), FILE_TEXT)?;
    sandbox.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")?;
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", COMMIT_MESSAGE]] {
        output_of(sandbox.command("git").current_dir(&project).args(arguments))?;
    }
    let log = sandbox.write(START_LOG, "")?;
    let servers = [
        ("everything", NODE_SERVERS, vec![]),
        ("filesystem", NODE_SERVERS, vec![json!(project)]),
        ("git", PYTHON_SERVERS, vec![json!("--repository"), json!(project)]),
        ("time", PYTHON_SERVERS, vec![json!("--local-timezone=UTC")]),
    ];
    let definitions = servers.map(|(name, bundle, own_arguments)| {
        let log_then_start = format!(r#"echo {name} >> "$0" && exec "$@""#);
        let program = bundle.program(&format!("mcp-server-{name}"));
        let wrapper = vec![json!("-c"), json!(log_then_start), json!(log), json!(program)];
        let arguments = [wrapper, own_arguments].concat();
        (name.into(), json!({"command": "sh", "args": arguments}))
    });
    Ok(Map::from_iter(definitions))
}

/// The servers started since this was last asked, sorted, once for each start.
pub fn take_starts(sandbox: &Sandbox) -> Result<Vec<String>> {
    let log = fs::read_to_string(sandbox.path(START_LOG))?;
    sandbox.write(START_LOG, "")?;
    let mut starts: Vec<_> = log.lines().map(String::from).collect();
    starts.sort();
    Ok(starts)
}
