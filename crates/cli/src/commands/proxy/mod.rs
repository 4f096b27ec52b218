use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use toolscout_http::Token;
use toolscout_llm::{Backend, Bridge, Load};
use toolscout_proxy::Keys;
use toolscout_search::Deferral;

use crate::listening::{address, listen, own_token, until_second_signal};
use crate::output::complain;
use crate::signals::stop_request;
use crate::sources::{ConfigFlags, Sources};

pub const BACKEND_KEY: &str = "TOOLSCOUT_BACKEND_KEY";
const DEFAULT_PORT: u16 = 8760;

/// Give a model backend tool search: Anthropic Messages, OpenAI Responses and Chat Completions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout proxy --backend http://localhost:8000
  toolscout proxy --backend http://localhost:11434 --load append --listen 9000")]
pub struct Proxy {
    /// The backend's base URL, with or without /v1
    #[arg(long, value_name = "URL", value_parser = backend_url)]
    backend: String,
    /// HOST:PORT, or a port of the loopback address [default: 8760]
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
}

pub fn backend_url(text: &str) -> Result<String, String> {
    Backend::check(text).map(|()| text.to_owned())
}

impl Proxy {
    pub async fn run(self) -> Result<ExitCode> {
        let Sources { mut config, folders, .. } = self.config.load_if_any()?;
        self.tool_search.into_iter().for_each(|mode| config.settings.set_tool_search(mode));
        let backend = Backend::new(&self.backend, config.settings.limits.message_bytes)
            .map_err(|why| anyhow!(why))?;
        let address = self.listen.unwrap_or((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into());
        let bridge = Bridge::new(config.clone(), &folders, self.load);

        let mut keys = Keys {
            backend: config.environment.non_empty(BACKEND_KEY).map(|key| key.trim().to_owned()),
            ..Keys::default()
        };
        let lends_access =
            keys.backend.is_some() || backend.has_credentials() || bridge.reaches_servers();
        if lends_access || !address.ip().is_loopback() {
            let named =
                config.settings.http.tokens.iter().filter_map(|(_, secret)| secret.as_deref().ok());
            keys.tokens =
                own_token(&config)?.as_deref().into_iter().chain(named).map(Token::new).collect();
        }

        let (listener, stop) = (listen(address).await?, stop_request()?);
        complain(format!("Listening on http://{}", listener.local_addr()?));
        let proxy = toolscout_proxy::Proxy { bridge, backend, keys };
        until_second_signal(proxy.serve(listener, stop)).await?;
        Ok(ExitCode::SUCCESS)
    }
}
