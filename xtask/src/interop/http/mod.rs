//! The cases for the gateway's HTTP side, as a server and as a client.

mod agent;
mod conformance;
mod front;
mod replicas;
mod tour;
mod upstream;

use std::path::PathBuf;

use self::tour::Sdk;
use self::upstream::Transport;
use super::Case;
use crate::install::{Bundle, Registry};
use crate::workspace::root;

const LEGACY: &str = "2025-11-25";
const MODERN: &str = "2026-07-28";
const REVISIONS: [&str; 2] = [LEGACY, MODERN];

const SUITE: Bundle = Bundle {
    name: "conformance",
    registry: Registry::Npm,
    packages: &["@modelcontextprotocol/conformance@0.2.0-alpha.12"],
};
const NODE_SDK: Bundle = Bundle {
    name: "node-sdk",
    registry: Registry::Npm,
    packages: &["@modelcontextprotocol/client@2.6.0"],
};
pub const PYTHON_SDKS: Bundle = Bundle {
    name: "python-sdks",
    registry: Registry::PyPi,
    packages: &["mcp==2.4.1", "claude-agent-sdk==0.2.205", "anthropic==2.25.0", "openai==3.77.0"],
};
pub const BUNDLES: [Bundle; 3] = [SUITE, NODE_SDK, PYTHON_SDKS];

pub fn cases() -> Vec<Case> {
    let mut cases = conformance::cases();
    for transport in Transport::ALL {
        let behind = format!("server-everything on {}", transport.name());
        for sdk in Sdk::ALL {
            cases.extend(REVISIONS.map(|revision| {
                let name = format!("{} at {revision}: {behind}", sdk.name());
                Case::new(name, move || tour::run(sdk, revision, transport))
            }));
        }
        cases.push(Case::new(format!("agent sdk: {behind}"), move || agent::run(transport)));
    }
    cases.push(Case::new("replicas: two behind nginx serve one client".into(), replicas::run));
    cases
}

fn script(relative: &str) -> PathBuf {
    root().join("xtask/interop").join(relative)
}

fn python() -> PathBuf {
    PYTHON_SDKS.program("python")
}
