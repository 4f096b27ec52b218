//! The published agents, as a user has them set up before trying the proxy: straight at the
//! backend. The launcher has to win over those settings.

use std::process::Command;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::backend::{Api, KEY};
use crate::install::{Bundle, Registry};
use crate::interop::clients::{CLIENTS, PROMPT, keep_claude_code_offline};
use crate::sandbox::Sandbox;

pub const OPENCODE: Bundle =
    Bundle { name: "opencode", registry: Registry::Npm, packages: &["opencode-ai@1.19.5"] };

#[derive(Clone, Copy)]
pub enum Agent {
    ClaudeCode,
    Codex { model: Option<&'static str> },
    OpenCode(Api),
}

/// What an agent is set up with.
pub struct Setup<'a> {
    pub sandbox: &'a Sandbox,
    pub backend: &'a str,
    pub servers: &'a Map<String, Value>,
    /// Whether it goes on with its last conversation.
    pub resumes: bool,
}

impl Agent {
    pub fn name(self) -> String {
        match self {
            Self::ClaudeCode => "claude".into(),
            Self::Codex { model } => format!("codex with {}", model.unwrap_or("its default model")),
            Self::OpenCode(api) => format!("opencode on {}", api.name()),
        }
    }

    pub fn api(self) -> Api {
        match self {
            Self::ClaudeCode => Api::Messages,
            Self::Codex { .. } => Api::Responses,
            Self::OpenCode(api) => api,
        }
    }

    /// Writes the agent's settings, and returns its command without any key.
    pub fn command(self, setup: &Setup) -> Result<Command> {
        match self {
            Self::ClaudeCode => claude_code(setup),
            Self::Codex { model } => codex(setup, model),
            Self::OpenCode(api) => opencode(setup, api),
        }
    }
}

pub fn give_key(command: &mut Command) {
    command.envs([("ANTHROPIC_API_KEY", KEY), ("OPENAI_API_KEY", KEY)]);
}

/// Makes `agent` the last arguments of `launcher`.
pub fn launch(launcher: &mut Command, agent: &Command) {
    launcher.arg("--").arg(agent.get_program()).args(agent.get_args());
    launcher.envs(agent.get_envs().filter_map(|(name, value)| Some((name, value?))));
}

fn claude_code(Setup { sandbox, backend, servers, resumes }: &Setup) -> Result<Command> {
    let env = json!({"ANTHROPIC_BASE_URL": backend, "ENABLE_TOOL_SEARCH": "true"});
    sandbox.write("home/.claude/settings.json", json!({"env": env}).to_string())?;
    // The calls are allowed only if this flag survives beside the launcher's.
    let allowed: Vec<_> = servers.keys().map(|server| format!("mcp__{server}")).collect();
    let settings = json!({"permissions": {"allow": allowed}}).to_string();
    let servers = sandbox.write("mcp.json", json!({"mcpServers": servers}).to_string())?;
    let mut command = sandbox.command(CLIENTS.program("claude"));
    command.args(["-p", PROMPT, "--settings", &settings, "--mcp-config"]).arg(servers);
    keep_claude_code_offline(command.args(resumes.then_some("--continue")));
    Ok(command)
}

fn codex(
    Setup { sandbox, backend, servers, resumes }: &Setup,
    model: Option<&str>,
) -> Result<Command> {
    let mut settings = format!(
        r#"model_provider = "own"
        model_providers.own = {{ name = "own", base_url = "{backend}/v1" }}
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics.enabled = false
        features.plugins = false
        "#
    );
    for (name, server) in *servers {
        let (command, args) = (&server["command"], &server["args"]);
        settings += &format!(
            r#"[mcp_servers.{name}]
            command = {command}
            args = {args}
            required = true
            default_tools_approval_mode = "approve"
            "#
        );
    }
    sandbox.write("home/.codex/config.toml", settings)?;
    let mut command = sandbox.command_with_node(CLIENTS.program("codex"))?;
    command.args(["exec", "--skip-git-repo-check"]);
    command.args(model.map(|model| format!("--model={model}")));
    command.args(resumes.then_some(["resume", "--last"]).into_iter().flatten()).arg(PROMPT);
    Ok(command)
}

fn opencode(Setup { sandbox, backend, servers, resumes }: &Setup, api: Api) -> Result<Command> {
    let options = json!({"baseURL": format!("{backend}/v1"), "apiKey": "{env:OPENAI_API_KEY}"});
    let (model, provider) = match api {
        // With no address of its own, this one is the launcher's to point.
        Api::Messages => ("anthropic/claude-sonnet-4-5", json!({})),
        Api::Responses => ("openai/gpt-5.5", json!({"openai": {"options": options}})),
        Api::Chat => {
            let npm = "@ai-sdk/openai-compatible";
            ("own/small", json!({"own": {"npm": npm, "models": {"small": {}}, "options": options}}))
        }
    };
    let local = |(name, server): (&String, &Value)| {
        (name.clone(), json!({"type": "local", "command": [server["command"], server["args"][0]]}))
    };
    let mcp: Map<_, _> = servers.iter().map(local).collect();
    let settings = json!({"model": model, "share": "disabled", "provider": provider, "mcp": mcp});
    sandbox.write("home/.config/opencode/opencode.json", settings.to_string())?;
    let mut command = sandbox.command(OPENCODE.program("opencode"));
    command.args(["run", PROMPT]).args(resumes.then_some("--continue"));
    command.env("npm_config_offline", "true");
    let switched_off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
    command.envs(switched_off.map(|feature| (format!("OPENCODE_DISABLE_{feature}"), "1")));
    Ok(command)
}
