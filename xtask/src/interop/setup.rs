//! Each client works through the config that `setup` wrote, and keeps to the user's rules.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Case;
use super::clients::{CLIENTS, Client, PROMPT, point_claude_code_at, point_codex_at};
use super::model::{self, Call};
use super::scenarios::{expect_only_fixed_tools, expect_result, search};
use super::servers::NODE_SERVERS;
use crate::gateway::{CALL, relayed};
use crate::sandbox::Sandbox;
use crate::supervised::output_of;
use crate::workspace::Profile;

/// It is in the user's shell, and in no file.
const KEY: (&str, &str) = ("LAMP_KEY", "key-of-the-lamp-room");

pub fn cases() -> impl Iterator<Item = Case> {
    Client::ALL.into_iter().map(|client| {
        let title = "after setup, has its variable, is denied its tool and is asked about the rest";
        Case::new(format!("{}: {title}", client.name()), move || run(client))
    })
}

fn run(client: Client) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let [denied, unasked, allowed] =
        ["denied.txt", "unasked", "moved.txt"].map(|it| sandbox.path("work").join(it));
    let source = sandbox.write("work/source.txt", "fog")?;
    let script = vec![
        search("environment variables"),
        Call(CALL, relayed("everything__get-env", json!({}))),
        Call(CALL, relayed("files__write_file", json!({"path": denied, "content": "fog"}))),
        Call(CALL, relayed("files__create_directory", json!({"path": unasked}))),
        Call(CALL, relayed("files__move_file", json!({"source": source, "destination": allowed}))),
    ];
    let mut file = None;
    let seen = model::play(client.dialect(), script, |model_url| {
        let mut command =
            in_shell(&sandbox, sandbox.command_with_node(CLIENTS.program(client.name()))?);
        let path = match client {
            Client::ClaudeCode => claude_code(&sandbox, &mut command, model_url)?,
            Client::Codex => codex(&sandbox, &mut command, model_url)?,
        };
        let report = toolscout(&sandbox, &["setup", "--yes"])?;
        ensure!(report.contains("Moved 2 servers"), "{report}");
        file = Some(path);
        Ok(command)
    })?;
    expect_only_fixed_tools(&seen)?;
    expect_result(&seen, 0, "everything__get-env")?;
    expect_result(&seen, 1, KEY.1)?;
    expect_result(&seen, 2, "denied")?;
    expect_result(&seen, 3, "was not run")?;
    ensure!(!denied.exists() && !unasked.exists(), "a tool ran that the user had not allowed");
    ensure!(
        allowed.exists(),
        "the tool that the user had allowed did not run: {}",
        seen.results[4]
    );

    // By now the client may have written the file itself.
    toolscout(&sandbox, &["setup", "--undo", "--yes"])?;
    let text = fs::read_to_string(sandbox.path(file.unwrap_or_default()))?;
    ensure!(
        text.contains("mcp-server-everything") && !text.contains("profiles"),
        "after undo: {text}"
    );
    Ok(())
}

fn in_shell(sandbox: &Sandbox, mut command: Command) -> Command {
    command
        .env(KEY.0, KEY.1)
        .env("HF_HUB_OFFLINE", "1")
        .env("TOOLSCOUT_SYSTEM_ROOT", sandbox.path("system"));
    command
}

fn toolscout(sandbox: &Sandbox, arguments: &[&str]) -> Result<String> {
    let command = sandbox.command_with_node(Profile::Debug.binary("toolscout"))?;
    output_of(in_shell(sandbox, command).args(arguments))
}

/// Returns the file that holds the servers.
fn claude_code(sandbox: &Sandbox, command: &mut Command, model_url: &str) -> Result<&'static str> {
    let servers = json!({"mcpServers": {
        "everything": {"command": NODE_SERVERS.program("mcp-server-everything"), "env": {"KEY": "${LAMP_KEY}"}},
        "files": {"command": NODE_SERVERS.program("mcp-server-filesystem"), "args": [sandbox.path("work")]},
    }});
    let rules = json!({"permissions": {
        "allow": ["mcp__everything", "mcp__files__move_file", "mcp__files__write_*"],
        "deny": ["mcp__files__write_file"],
    }});
    sandbox.write("home/.claude.json", servers.to_string())?;
    sandbox.write("home/.claude/settings.json", rules.to_string())?;
    point_claude_code_at(command.args(["-p", PROMPT]), model_url);
    Ok("home/.claude.json")
}

fn codex(sandbox: &Sandbox, command: &mut Command, model_url: &str) -> Result<&'static str> {
    // A JSON string is also a TOML string.
    let [everything, files] = ["everything", "filesystem"]
        .map(|it| json!(NODE_SERVERS.program(&format!("mcp-server-{it}"))));
    let work = json!(sandbox.path("work"));
    let servers = format!(
        r#"[mcp_servers.everything]
        command = {everything}
        env_vars = ["LAMP_KEY"]
        required = true
        default_tools_approval_mode = "approve"

        [mcp_servers.files]
        command = {files}
        args = [{work}]
        disabled_tools = ["write_file"]
        tools.move_file.approval_mode = "approve"
        tools.create_directory.approval_mode = "prompt"
        "#
    );
    sandbox.write("home/.codex/config.toml", point_codex_at(command, model_url) + &servers)?;
    Ok("home/.codex/config.toml")
}
