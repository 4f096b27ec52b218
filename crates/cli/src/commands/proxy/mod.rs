mod launcher;

use std::ffi::OsString;
use std::future::pending;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use toolscout_config::Config;
use toolscout_http::{Token, unguessable};
use toolscout_llm::{Backend, Bridge, Load};
use toolscout_proxy::Keys;
use toolscout_search::Deferral;

use self::launcher::{Client, Target, launch};
use crate::listening::{TOKEN, address, listen, own_token, until_second_signal};
use crate::output::complain;
use crate::signals::stop_request;
use crate::sources::{ConfigFlags, Sources};

pub const BACKEND_KEY: &str = "TOOLSCOUT_BACKEND_KEY";
const DEFAULT_PORT: u16 = 8760;

/// Give a model backend tool search: Anthropic Messages, OpenAI Responses and Chat Completions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout proxy --backend http://localhost:8000
  toolscout proxy --backend http://localhost:8000 -- claude
  toolscout proxy --backend http://localhost:11434 --load append --listen 9000")]
pub struct Proxy {
    /// The backend's base URL, with or without /v1
    #[arg(long, value_name = "URL", value_parser = backend_url)]
    backend: String,
    /// HOST:PORT, or a port of the loopback address [default: 8760, or a free one with a command]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// How found tools reach the model: wrap keeps the prompt cache, append adds them to the
    /// backend's tools, native leaves references to the backend
    #[arg(long, value_name = "MODE", default_value = "wrap")]
    load: Load,
    /// When to defer the tools of a client that asks for no search: true, false, auto or auto:N
    /// [default: auto:5]
    #[arg(long, value_name = "MODE")]
    tool_search: Option<Deferral>,
    #[command(flatten)]
    config: ConfigFlags,
    /// Leave the launched client its own tool search
    #[arg(long, requires = "command")]
    client_search: bool,
    /// A client to run through the proxy, such as claude, codex or opencode; both end together
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn backend_url(text: &str) -> Result<String, String> {
    Backend::check(text).map(|()| text.to_owned())
}

impl Proxy {
    pub async fn run(self) -> Result<ExitCode> {
        let client = Client::find(&self.command)?;
        let Sources { mut config, folders, .. } = self.config.load_if_any()?;
        self.tool_search.into_iter().for_each(|mode| config.settings.set_tool_search(mode));
        let backend = Backend::new(&self.backend, config.settings.limits.message_bytes)
            .map_err(|why| anyhow!(why))?;
        let port = if client.is_some() { 0 } else { DEFAULT_PORT };
        let address = self.listen.unwrap_or((Ipv4Addr::LOCALHOST, port).into());
        let bridge = Bridge::new(config.clone(), &folders, self.load);

        let mut keys = Keys {
            backend: config.environment.non_empty(BACKEND_KEY).map(|key| key.trim().to_owned()),
            ..Keys::default()
        };
        let lends_access =
            keys.backend.is_some() || backend.has_credentials() || bridge.reaches_servers();
        let needs_token = lends_access || !address.ip().is_loopback();
        // A launched client gets a token that nobody has to see, and that ends with it.
        let clients_token = (needs_token && client.is_some()).then(unguessable).transpose()?;
        if needs_token {
            keys.tokens = tokens(&config, clients_token.as_deref())?;
        }

        let (listener, stop) = (listen(address).await?, stop_request()?);
        let target = Target {
            address: listener.local_addr()?,
            backend: &self.backend,
            token: clients_token.as_deref(),
            holds_key: keys.backend.is_some(),
            keeps_client_search: self.client_search,
        };
        complain(format!("Listening on http://{}", target.address));
        let proxy = toolscout_proxy::Proxy { bridge, backend, keys };
        let Some(client) = client else {
            until_second_signal(proxy.serve(listener, stop)).await?;
            return Ok(ExitCode::SUCCESS);
        };
        tokio::select! {
            status = launch(client, &target) => status,
            outcome = proxy.serve(listener, pending()) => {
                Ok(outcome.map(|()| ExitCode::FAILURE)?)
            }
        }
    }
}

fn tokens(config: &Config, clients_token: Option<&str>) -> Result<Vec<Token>> {
    let named = config.settings.http.tokens.iter().filter_map(|(_, secret)| secret.as_deref().ok());
    let wants_own = clients_token.is_none() || config.environment.non_empty(TOKEN).is_some();
    let own = if wants_own { own_token(config)? } else { None };
    Ok(own.as_deref().into_iter().chain(clients_token).chain(named).map(Token::new).collect())
}
