//! The agent loop. `toolscout-llm` speaks to the model, and the engine searches and calls.

mod backend;
mod calls;
mod compaction;
mod conversation;
mod endpoint;
mod failures;
mod layout;
mod message;
mod options;
mod own_tools;
mod permission;
mod reply;
mod stream;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use backend::{Api, Backend, Load};
pub use conversation::Conversation;
use endpoint::Endpoint;
pub use message::{Answer, Message, Usage};
use options::Behaviour;
pub use options::Options;
pub use permission::{Permission, PermissionRequest};
pub use stream::Query;
use toolscout_config::Config;
use toolscout_llm::Bridge;

use crate::{Error, Toolbox};

const DEFAULT_RESULT_TOKENS: u32 = 25_000;
const DEFAULT_SILENCE_MS: u32 = 600_000;

/// Runs the model on `prompt`, and its tools, until it is done. The servers live as long as the
/// query; an [`Agent`] keeps them for many.
///
/// ```no_run
/// use toolscout::{Backend, Options, query};
///
/// # async fn example() -> Result<(), toolscout::Error> {
/// let backend = Backend::new("https://api.anthropic.com", "claude-sonnet-4-6");
/// let options = Options::new(backend).config_file(".mcp.json").allowed_tools(["mcp__time__*"]);
/// let answer = query("What time is it in Oslo?", options).answer().await?;
/// println!("{} ({} turns, {} tokens)", answer.text, answer.turns, answer.usage.input_tokens);
/// # Ok(()) }
/// ```
pub fn query(prompt: impl Into<String>, options: Options) -> Query<'static> {
    let prompt = prompt.into();
    Query::new(|emitter| async move {
        let agent = Agent::start(options).await?;
        let outcome = agent.conversation().run(prompt, emitter).await;
        agent.stop().await;
        outcome
    })
}

/// A model and a running [`Toolbox`], for any number of queries at once. Clones share both.
///
/// ```no_run
/// use toolscout::{Agent, Backend, Options};
///
/// # async fn example() -> Result<(), toolscout::Error> {
/// let options = Options::new(Backend::new("http://localhost:8000", "qwen3"));
/// let agent = Agent::start(options.config_file(".mcp.json").allowed_tools(["shop"])).await?;
/// agent.toolbox().wait_for_servers().await;
/// let orders = tokio::spawn(agent.query("How many orders came today?").answer());
/// let refunds = agent.query("How many refunds?").answer().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Agent(Arc<Shared>);

struct Shared {
    toolbox: Toolbox,
    bridge: Bridge,
    endpoint: Endpoint,
    behaviour: Behaviour,
    result_tokens: usize,
    silence: Duration,
    /// Replaces the waits that each mode of search has before the first turn.
    first_wait: Option<Duration>,
}

impl Agent {
    /// Checks the options and starts the toolbox. The model is not asked anything yet.
    pub async fn start(options: Options) -> Result<Self, Error> {
        let (mut config, folders) = options.sources.read()?;
        options.apply_to(&mut config)?;
        let endpoint = Endpoint::new(options.backend, &mut config)?;
        let number = |name| config.environment.number(name).map_err(Error::config);
        let millis = |millis: u32| Duration::from_millis(millis.into());
        let result_tokens =
            number("MAX_MCP_OUTPUT_TOKENS")?.unwrap_or(DEFAULT_RESULT_TOKENS) as usize;
        let silence = millis(number("API_TIMEOUT_MS")?.unwrap_or(DEFAULT_SILENCE_MS));
        let first_wait = number("CLAUDE_CODE_MCP_STARTUP_WAIT_MS")?.map(millis);

        let settings_alone = Config { servers: Vec::new(), ..config.clone() };
        let bridge = Bridge::new(settings_alone, &folders, endpoint.load);
        let toolbox = Toolbox::new(config, &folders, options.sources.tools)?;
        // No server must count on putting a question to the user.
        toolbox.engine().pool().declare_client("{}");
        let behaviour = options.behaviour;
        let shared =
            Shared { toolbox, bridge, endpoint, behaviour, result_tokens, silence, first_wait };
        Ok(Self(Arc::new(shared)))
    }

    /// Runs `prompt` in a conversation of its own.
    pub fn query(&self, prompt: impl Into<String>) -> Query<'static> {
        let (mut conversation, prompt) = (self.conversation(), prompt.into());
        Query::new(|emitter| async move { conversation.run(prompt, emitter).await })
    }

    /// An empty conversation, for prompts that follow on from one another.
    pub fn conversation(&self) -> Conversation {
        Conversation::new(self.0.clone())
    }

    /// Its tools. Calls made through this are the program's own, and need no approval.
    pub fn toolbox(&self) -> &Toolbox {
        &self.0.toolbox
    }

    /// See [`Toolbox::stop`].
    pub async fn stop(&self) {
        self.0.toolbox.stop().await;
    }
}

impl Shared {
    fn context_window(&self) -> usize {
        self.bridge.settings().context_window
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").finish_non_exhaustive()
    }
}
