//! The published agent clients, and how to run each for one prompt against a mock model.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::model::{Anthropic, Dialect, MCP_SERVER, Responses};
use super::servers::PROJECT;
use crate::gateway::Gateway;
use crate::install::{Bundle, Registry};
use crate::sandbox::Sandbox;

pub const CLIENTS: Bundle = Bundle {
    name: "clients",
    registry: Registry::Npm,
    packages: &["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4"],
};

pub const PROMPT: &str = "hello";
const SYSTEM_SETTINGS: [&str; 4] =
    ["/etc/opencode", "/etc/claude-code", "/Library/Application Support/ClaudeCode", "/etc/codex"];

/// A temporary home doesn't hide these from a client, and they may name real servers and keys.
pub fn refuse_system_settings() -> Result<()> {
    for folder in SYSTEM_SETTINGS {
        ensure!(
            !Path::new(folder).exists(),
            "the clients would read {folder}; run this in a container"
        );
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub enum Client {
    ClaudeCode,
    Codex,
}

impl Client {
    pub const ALL: [Self; 2] = [Self::ClaudeCode, Self::Codex];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::ClaudeCode => &Anthropic,
            Self::Codex => &Responses,
        }
    }

    pub fn command(self, sandbox: &Sandbox, gateway: &Gateway, model_url: &str) -> Result<Command> {
        let mut command = sandbox.command(CLIENTS.program(self.name()));
        match self {
            Self::ClaudeCode => set_up_claude_code(&mut command, sandbox, gateway, model_url)?,
            Self::Codex => set_up_codex(&mut command, sandbox, gateway, model_url)?,
        }
        Ok(command)
    }
}

fn set_up_claude_code(
    command: &mut Command,
    sandbox: &Sandbox,
    gateway: &Gateway,
    model_url: &str,
) -> Result<()> {
    let Gateway { binary, config, env } = gateway;
    let server = json!({"command": binary, "args": ["serve", "--config", config], "env": env});
    let servers = sandbox
        .write("claude-mcp.json", json!({"mcpServers": {MCP_SERVER: server}}).to_string())?;
    command.args(["-p", PROMPT, "--strict-mcp-config", "--mcp-config"]).arg(servers);
    // The filesystem server swaps its own folders for the client's roots, which the gateway relays.
    command.arg("--add-dir").arg(sandbox.path(PROJECT));
    command.args(["--allowedTools", &format!("mcp__{MCP_SERVER}")]);
    point_claude_code_at(command, model_url);
    Ok(())
}

pub fn point_claude_code_at(command: &mut Command, model_url: &str) {
    command.envs([
        ("ANTHROPIC_BASE_URL", model_url),
        ("ANTHROPIC_API_KEY", "fake"),
        ("ENABLE_TOOL_SEARCH", "true"),
    ]);
    keep_claude_code_offline(command);
}

pub fn keep_claude_code_offline(command: &mut Command) {
    command.envs([
        ("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", "60000"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_ERROR_REPORTING", "1"),
        ("DISABLE_TELEMETRY", "1"),
    ]);
}

fn set_up_codex(
    command: &mut Command,
    sandbox: &Sandbox,
    gateway: &Gateway,
    model_url: &str,
) -> Result<()> {
    // A JSON string is also a TOML string.
    let (binary, config) = (json!(gateway.binary), json!(gateway.config));
    let env: Vec<_> =
        gateway.env.iter().map(|(name, value)| format!("{name} = {}", json!(value))).collect();
    let env = env.join(", ");
    let server = format!(
        r#"[mcp_servers.{MCP_SERVER}]
        command = {binary}
        args = ["serve", "--config", {config}]
        env = {{ {env} }}
        required = true
        default_tools_approval_mode = "approve"
        "#
    );
    sandbox.write("home/.codex/config.toml", point_codex_at(command, model_url) + &server)?;
    Ok(())
}

/// Returns the settings that its `config.toml` must start with.
pub fn point_codex_at(command: &mut Command, model_url: &str) -> String {
    command.args(["exec", "--skip-git-repo-check", "--disable", "plugins", PROMPT]);
    command.env("MOCK_KEY", "fake");
    format!(
        r#"model = "gpt-5.5"
        model_provider = "mock"
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics.enabled = false

        [model_providers.mock]
        name = "mock"
        base_url = "{model_url}/v1"
        env_key = "MOCK_KEY"
        wire_api = "responses"

        "#
    )
}
