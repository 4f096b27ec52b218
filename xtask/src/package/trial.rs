//! What a new user does first, in a new home and off the network.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Launcher, Workshop};
use crate::gateway::{CALL_READ, relayed};
use crate::mcp_client::McpClient;
use crate::namespace::loopback_only;
use crate::sandbox::Sandbox;
use crate::supervised::output_of;

pub const SERVERS: &str = "toolscout-examples";
const TOOL: &str = "calc__convert_length";

pub fn run(workshop: &Workshop, launcher: &Launcher) -> Result<()> {
    let user = Sandbox::new()?;
    let calc = json!({"command": workshop.folder.path(SERVERS), "args": ["calc"]});
    let config = json!({"mcpServers": {"calc": calc}, "toolscout": {"model": "none"}});
    user.write("work/mcp.json", config.to_string())?;
    let namespace = loopback_only();
    let toolscout = |args: &[&str]| {
        let mut command = user.command("env");
        if let Some(unshare) = &namespace {
            command.arg(unshare.get_program()).args(unshare.get_args());
        }
        command.args(launcher).args(args);
        command
    };
    let expect = |args: &[&str], wanted: &str| {
        let printed = output_of(&mut toolscout(args))?;
        ensure!(printed.contains(wanted), "{args:?} did not print {wanted:?}, but:\n{printed}");
        Ok(())
    };

    let marathon = json!({"value": 26.2, "from": "mi", "to": "km"});
    expect(&["--version"], env!("CARGO_PKG_VERSION"))?;
    expect(&["search", "-c", "mcp.json", "-n", "1", "--json", "miles to kilometres"], TOOL)?;
    expect(&["call", "-c", "mcp.json", TOOL, &marathon.to_string()], "42.164813 km")?;
    expect(&["completions", "bash"], "complete -F")?;
    expect(&["man"], ".SH SYNOPSIS")?;

    // A launcher must pass a client's streams through too.
    let mut client = McpClient::connect(&mut toolscout(&["serve", "-c", "mcp.json"]))?;
    let answer = client.call(CALL_READ, relayed(TOOL, marathon))?.value;
    ensure!(answer.contains("42.164813 km"), "the gateway answered {answer:?}");
    Ok(())
}
