use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::Result;
use toolscout_gateway::{Access, Gateway, serve_http};
use toolscout_http::Token;
use toolscout_mcp::stdio;
use toolscout_search::Deferral;

use super::wrong_usage;
use crate::listening::{address, listen, own_token, until_second_signal};
use crate::output::complain;
use crate::signals::stop_request;
use crate::sources::{ConfigFlags, Sources};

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

impl Serve {
    pub async fn run(self) -> Result<ExitCode> {
        if self.no_auth && self.http.is_some_and(|address| !address.ip().is_loopback()) {
            return Ok(wrong_usage("--no-auth is accepted on the loopback address only"));
        }
        let sources = self.config.load_for_serving(self.tool_search)?;
        match self.http {
            Some(address) => self.over_http(sources, address).await,
            None => over_stdio(sources).await,
        }
    }

    async fn over_http(&self, sources: Sources, address: SocketAddr) -> Result<ExitCode> {
        let access = match self.no_auth {
            true => Access::Anyone,
            false => own_token(&sources.config)?
                .map_or(Access::NamedOnly, |secret| Access::Bearer(Token::new(&secret))),
        };
        let listener = listen(address).await?;
        let stop = stop_request()?;
        complain(format!("Listening on http://{}/mcp", listener.local_addr()?));
        let outcome = sources.run_to_the_end(async |engine| {
            until_second_signal(serve_http(engine.clone(), listener, access, stop)).await?;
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
