//! What the two HTTP services share: their address, their token and their end.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, Result, anyhow, ensure};
use tokio::net::TcpListener;
use toolscout_config::{Config, MIN_TOKEN_BYTES};

use crate::output::complain;
use crate::signals::stop_request;

pub const TOKEN: &str = "TOOLSCOUT_TOKEN";

pub fn address(text: &str) -> Result<SocketAddr> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().context("expected PORT or HOST:PORT")?;
    found.min_by_key(SocketAddr::is_ipv6).context("this host has no address")
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// The token in the environment; else a new one, which is shown, unless the config names some.
pub fn own_token(config: &Config) -> Result<Option<String>> {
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
            Some(secret.to_owned())
        }
        None if secrets.is_empty() => {
            let secret = toolscout_http::unguessable()?;
            complain(format!(
                "Token: {secret}\nClients send it as a bearer token. Set {TOKEN} to choose one that lasts."
            ));
            Some(secret)
        }
        None => None,
    })
}

/// Waits for `serving`, which a first signal stops gently. A second does not wait for the requests
/// in flight.
pub async fn until_second_signal(serving: impl Future<Output = std::io::Result<()>>) -> Result<()> {
    let impatience = async {
        stop_request()?.await;
        stop_request()?.await;
        Ok(())
    };
    Ok(tokio::select! {
        outcome = serving => outcome,
        outcome = impatience => outcome,
    }?)
}
