//! The cases for the model proxy: official SDKs and published agents, over a strict backend.

mod agents;
mod backend;
mod conversations;
mod launched;
pub mod llama;
mod sdk;
mod tools;

use std::process::Command;

use anyhow::Result;

use super::Case;
use super::http::PYTHON_SDKS;
use crate::gateway::Gateway;
use crate::install::Bundle;
use crate::sandbox::Sandbox;
use crate::service::Service;
use crate::workspace::Profile;

pub const BUNDLES: [Bundle; 1] = [agents::OPENCODE];

pub(super) fn cases() -> impl Iterator<Item = Case> {
    let cases = conversations::cases().into_iter().chain(launched::cases());
    cases.map(|case| Case { name: format!("proxy, {}", case.name), ..case })
}

fn proxy_command(sandbox: &Sandbox, backend: &str) -> Result<Command> {
    let gateway = Gateway::over(sandbox, Profile::Debug, &Default::default())?;
    let mut command = gateway.command(sandbox, "proxy");
    command.args(["--backend", backend]);
    Ok(command)
}

/// `toolscout proxy`, in a sandbox of its own.
struct Proxy {
    service: Service,
    _home: Sandbox,
}

impl Proxy {
    fn start(backend: &str, load: &str) -> Result<Self> {
        let home = Sandbox::new()?;
        let mut command = proxy_command(&home, backend)?;
        command.args(["--listen", "127.0.0.1:0", "--load", load]);
        let service = Service::start(&mut command, |log| {
            log.split_once("Listening on http://127.0.0.1:")?.1.split_once('\n')?.0.parse().ok()
        })?;
        Ok(Self { service, _home: home })
    }
}
