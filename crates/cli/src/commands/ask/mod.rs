mod consent;
mod json;
mod transcript;

use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueEnum;
use toolscout::{Agent, Api, Backend, Load, Options};
use toolscout_search::Deferral;

use self::transcript::Transcript;
use super::proxy::backend_url;
use crate::output::print_json;
use crate::signals::stop_request;
use crate::sources::{ConfigFlags, Sources};

const TOOL_SEARCH: &str = "ENABLE_TOOL_SEARCH";

/// Give a model a task, and let it search for tools and call them
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  toolscout ask "What time is it in Oslo?" -c .mcp.json --backend http://localhost:11434 --llm qwen3
  toolscout ask "Close stale issues" --backend http://localhost:8000 --llm qwen3 --allow github"#)]
pub struct Ask {
    /// The task; - reads it from standard input
    prompt: String,
    /// The backend's base URL, with or without /v1. Its key is read from TOOLSCOUT_BACKEND_KEY
    #[arg(long, value_name = "URL", value_parser = backend_url)]
    backend: String,
    /// The model's name at the backend
    #[arg(long, value_name = "NAME")]
    llm: String,
    /// The backend's protocol [default: Anthropic's or OpenAI's own at their addresses, else chat]
    #[arg(long, value_name = "NAME")]
    api: Option<ApiName>,
    /// How found tools reach the model [default: native at Anthropic and OpenAI, else wrap]
    #[arg(long, value_name = "MODE")]
    load: Option<LoadName>,
    /// When to keep tools out of the context: true, false, auto or auto:N
    #[arg(long, value_name = "MODE", value_parser = tool_search)]
    tool_search: Option<String>,
    /// Run these tools without asking; may be repeated
    #[arg(long, value_name = "PATTERN")]
    allow: Vec<String>,
    /// Keep these tools from the model; may be repeated
    #[arg(long, value_name = "PATTERN")]
    deny: Vec<String>,
    /// Add this to the system prompt
    #[arg(long, value_name = "TEXT")]
    append_system_prompt: Option<String>,
    /// Fail if the model is not done after this many replies
    #[arg(long, value_name = "N", default_value_t = 50)]
    max_turns: usize,
    /// The model's context, in tokens [default: the config's, or 200000]
    #[arg(long, value_name = "N")]
    context_window: Option<std::num::NonZeroUsize>,
    /// Print each step as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum ApiName {
    Messages,
    Responses,
    Chat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LoadName {
    Wrap,
    Append,
    Native,
}

fn tool_search(text: &str) -> Result<String> {
    Ok(text.parse::<Deferral>().map(|_| text.to_owned())?)
}

impl Ask {
    pub async fn run(self) -> Result<ExitCode> {
        let mut prompt = self.prompt.clone();
        if prompt == "-" {
            prompt.clear();
            std::io::stdin().read_to_string(&mut prompt).context("cannot read the prompt")?;
        }
        let stop_request = stop_request()?;
        let agent = Agent::start(self.options(self.config.load()?)).await?;
        let outcome = tokio::select! {
            outcome = self.show(&agent, prompt) => outcome.map(|()| ExitCode::SUCCESS),
            () = stop_request => Ok(ExitCode::FAILURE),
        };
        agent.stop().await;
        outcome
    }

    async fn show(&self, agent: &Agent, prompt: String) -> Result<()> {
        let (mut messages, mut transcript) = (agent.query(prompt), Transcript::new(self.is_live()));
        while let Some(message) = messages.next().await {
            let message = message.inspect_err(|_| transcript.end_line())?;
            match self.json {
                true => json::line(&message).iter().try_for_each(|line| print_json(line))?,
                false => transcript.show(message)?,
            }
        }
        Ok(())
    }

    fn is_live(&self) -> bool {
        !self.json && std::io::stdout().is_terminal()
    }

    fn backend(&self) -> Backend {
        let api = self.api.map(|name| match name {
            ApiName::Messages => Api::Messages,
            ApiName::Responses => Api::Responses,
            ApiName::Chat => Api::Chat,
        });
        let load = self.load.map(|name| match name {
            LoadName::Wrap => Load::Wrap,
            LoadName::Append => Load::Append,
            LoadName::Native => Load::Native,
        });
        let backend = api.into_iter().fold(Backend::new(&self.backend, &self.llm), Backend::api);
        load.into_iter().fold(backend, Backend::load)
    }

    fn options(&self, Sources { config, paths, .. }: Sources) -> Options {
        let mut options = Options::new(self.backend())
            .search_model(config.settings.model.as_deref().unwrap_or("none"))
            .allowed_tools(&self.allow)
            .disallowed_tools(&self.deny)
            .can_use_tool(consent::callback())
            .max_turns(self.max_turns)
            .include_partial_messages(self.is_live())
            .env_clear();
        // The shell's value is for Claude Code, whose search may be off where ours should be on.
        for (name, value) in config.environment.iter().filter(|(name, _)| *name != TOOL_SEARCH) {
            options = options.env(name, value);
        }
        options = self.tool_search.iter().fold(options, |all, mode| all.env(TOOL_SEARCH, mode));
        options = self.append_system_prompt.iter().fold(options, Options::append_system_prompt);
        options =
            self.context_window.map(usize::from).into_iter().fold(options, Options::context_window);
        paths.into_iter().fold(options, Options::config_file)
    }
}
