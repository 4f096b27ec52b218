use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::net::TcpListener;
use toolscout_config::{Config, MIN_TOKEN_BYTES};
use toolscout_gateway::{Access, Gateway, serve_http};
use toolscout_http::Token;
use toolscout_mcp::stdio;
use toolscout_search::Deferral;

use crate::output::complain;
use crate::signals::stop_request;
use crate::sources::{ConfigFlags, Sources};

const TOKEN: &str = "TOOLSCOUT_TOKEN";

/// Run the MCP gateway, on standard input and output or over HTTP
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout serve --config .mcp.json
  TOOLSCOUT_TOKEN=... toolscout serve --config .mcp.json --http 8750")]
pub struct Serve {
    #[command(flatten)]
    config: ConfigFlags,
    /// When to keep tools out of the context: true, false, auto or auto:N
    #[arg(long, value_name = "MODE")]
    tool_search: Option<Deferral>,
    /// Serve /mcp at HOST:PORT, or at a port of the loopback address
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Ask for no token; only on the loopback address
    #[arg(long, requires = "http")]
    no_auth: bool,
}

fn address(text: &str) -> Result<SocketAddr> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().context("expected PORT or HOST:PORT")?;
    found.min_by_key(SocketAddr::is_ipv6).context("this host has no address")
}

impl Serve {
    pub async fn run(self) -> Result<ExitCode> {
        if self.no_auth && self.http.is_some_and(|address| !address.ip().is_loopback()) {
            complain("error: --no-auth is accepted on the loopback address only");
            return Ok(ExitCode::from(2));
        }
        let sources = self.config.load_for_serving(self.tool_search)?;
        match self.http {
            Some(address) => self.over_http(sources, address).await,
            None => over_stdio(sources).await,
        }
    }

    async fn over_http(&self, sources: Sources, address: SocketAddr) -> Result<ExitCode> {
        let access = if self.no_auth { Access::Anyone } else { access(&sources.config)? };
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let stop = stop_request()?;
        complain(format!("Listening on http://{}/mcp", listener.local_addr()?));
        let outcome = sources.run_to_the_end(async |engine| {
            let serving = serve_http(engine.clone(), listener, access, stop);
            // A second signal does not wait for the requests in flight.
            let impatience = async {
                stop_request()?.await;
                stop_request()?.await;
                Ok(())
            };
            tokio::select! {
                outcome = serving => outcome,
                outcome = impatience => outcome,
            }?;
            Ok(ExitCode::SUCCESS)
        });
        outcome.await
    }
}

async fn over_stdio(sources: Sources) -> Result<ExitCode> {
    let outcome = sources.run(ExitCode::SUCCESS, async |engine| {
        let gateway = Gateway::new(engine.clone());
        // As a task, it wakes its requests' tasks without a round through the I/O driver.
        tokio::spawn(gateway.serve(stdio::input(), stdio::output())).await??;
        Ok(ExitCode::SUCCESS)
    });
    let outcome = outcome.await;
    stdio::restore();
    outcome
}

/// The token in the environment; else a new one, unless the config names some.
fn access(config: &Config) -> Result<Access> {
    let own = config.environment.non_empty(TOKEN).map(str::trim);
    let mut secrets = Vec::from_iter(own);
    for (name, secret) in &config.settings.http.tokens {
        let secret = secret.as_deref().map_err(|why| anyhow!("the token of {name:?}: {why}"))?;
        ensure!(!secrets.contains(&secret), "{name:?} has the same token as another caller");
        secrets.push(secret);
    }
    Ok(match own {
        Some(secret) => {
            ensure!(!secret.is_empty(), "{TOKEN} is blank");
            if secret.len() < MIN_TOKEN_BYTES {
                tracing::warn!("{TOKEN} is short enough to be guessed");
            }
            Access::Bearer(Token::new(secret))
        }
        None if secrets.is_empty() => {
            let secret = toolscout_http::unguessable()?;
            complain(format!(
                "Token: {secret}\nClients send it as a bearer token. Set {TOKEN} to choose one that lasts."
            ));
            Access::Bearer(Token::new(&secret))
        }
        None => Access::NamedOnly,
    })
}
