//! Runs a client that is pointed at the proxy, for as long as that client lasts.

mod claude;
mod client;
mod codex;
mod opencode;
mod signals;

use std::env;
use std::ffi::OsString;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use toolscout_proxy::TOKEN_PATH;

pub use self::client::Client;
use self::signals::Signals;

const ANTHROPIC_URL: &str = "ANTHROPIC_BASE_URL";
const OPENAI_URL: &str = "OPENAI_BASE_URL";
const OPENAI_KEY: &str = "OPENAI_API_KEY";
/// Clients do not start without a key, even where the proxy has the real one.
const STAND_IN_KEY: &str = "held-by-toolscout";

/// The proxy, as its client needs to know it.
pub struct Target<'a> {
    pub address: SocketAddr,
    pub backend: &'a str,
    pub token: Option<&'a str>,
    pub holds_key: bool,
    pub keeps_client_search: bool,
}

impl Target<'_> {
    fn reachable_address(&self) -> SocketAddr {
        let port = self.address.port();
        match self.address {
            address if !address.ip().is_unspecified() => address,
            SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, port).into(),
            SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, port).into(),
        }
    }

    fn origin(&self) -> String {
        format!("http://{}", self.reachable_address())
    }

    /// May hold the token, so it goes in variables and private files, and never in arguments.
    fn secret_url(&self) -> String {
        let prefix = self.token.map(|token| format!("{TOKEN_PATH}{token}"));
        self.origin() + &prefix.unwrap_or_default()
    }
}

/// The proxy must be serving meanwhile. Returns the client's exit status.
pub async fn launch(mut client: Client, target: &Target<'_>) -> Result<ExitCode> {
    let mut signals = Signals::listen()?;
    tokio::select! {
        pointed = point(&mut client, target) => pointed?,
        signal = signals.next() => return Ok(signal.exit_code()),
    }
    let mut child = client.spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return Ok(signals::exit_code(status?)),
            signal = signals.next() => signal.pass_on(&child),
        }
    }
}

async fn point(client: &mut Client, target: &Target<'_>) -> Result<()> {
    client.set(ANTHROPIC_URL, target.secret_url());
    client.set(OPENAI_URL, target.secret_url() + "/v1");
    bypass_http_proxies(client, target);
    match client.name().as_str() {
        "claude" => claude::point(client, target),
        "codex" => codex::point(client, target).await,
        "opencode" => opencode::point(client, target).await,
        _ => {
            stand_in_for(&["ANTHROPIC_API_KEY", OPENAI_KEY], client, target);
            Ok(())
        }
    }
}

fn stand_in_for(keys: &[&'static str], client: &mut Client, target: &Target<'_>) {
    for key in keys.iter().filter(|key| target.holds_key && variable(key).is_none()) {
        client.set(key, STAND_IN_KEY);
    }
}

/// An HTTP proxy elsewhere cannot reach this address, and would be shown the keys.
fn bypass_http_proxies(client: &mut Client, target: &Target<'_>) {
    let (upper, lower) = ("NO_PROXY", "no_proxy");
    for (name, other) in [(upper, lower), (lower, upper)] {
        let mut hosts = variable(name).or_else(|| variable(other)).unwrap_or_default();
        // `*` means every host only while it stands alone.
        if hosts != "*" {
            hosts.push(if hosts.is_empty() { "" } else { "," });
            hosts.push(target.reachable_address().ip().to_string());
        }
        client.set(name, hosts);
    }
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Sets one nested key in settings of the user's, whatever they hold on the way to it.
fn insert(mut value: &mut Value, path: &[&str], new: impl Into<Value>) {
    for key in path {
        if !value.is_object() {
            *value = json!({});
        }
        value = &mut value[key];
    }
    *value = new.into();
}
