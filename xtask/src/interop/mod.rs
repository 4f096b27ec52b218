//! Published clients and the conformance suite use real servers through the gateway, and a
//! plain model backend through the proxy.

mod clients;
mod http;
mod listener;
mod model;
pub mod proxy;
mod scenarios;
mod servers;
mod setup;
mod stage;

use std::time::Instant;

use anyhow::{Result, ensure};

use self::clients::Client;
use self::stage::Stage;
use crate::catalog::REPLAY;
use crate::workspace::Profile;
use crate::{gateway, namespace};

struct Case {
    name: String,
    run: Box<dyn FnOnce() -> Result<()>>,
}

impl Case {
    fn new(name: String, run: impl FnOnce() -> Result<()> + 'static) -> Self {
        Self { name, run: Box::new(run) }
    }
}

pub fn run(filter: &str) -> Result<()> {
    let mut cases: Vec<_> =
        stdio_cases().chain(setup::cases()).chain(http::cases()).chain(proxy::cases()).collect();
    cases.retain(|case| case.name.contains(filter));
    ensure!(!cases.is_empty(), "no case has `{filter}` in its name");
    clients::refuse_system_settings()?;
    namespace::go_offline_after(|| {
        let bundles = [servers::NODE_SERVERS, servers::PYTHON_SERVERS, clients::CLIENTS];
        for bundle in bundles.iter().chain(&http::BUNDLES).chain(&proxy::BUNDLES) {
            bundle.install()?;
        }
        Profile::Debug.build(&[gateway::PACKAGE, REPLAY])
    })?;
    let (mut passed, mut failed) = (0, 0);
    for Case { name, run } in cases {
        let started = Instant::now();
        match run() {
            Ok(()) => {
                passed += 1;
                println!("ok      {name} ({:.1?})", started.elapsed());
            }
            Err(error) => {
                failed += 1;
                println!("FAILED  {name}\n{error:#}\n");
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    if failed > 0 {
        std::process::exit(1);
    }
    Ok(())
}

fn stdio_cases() -> impl Iterator<Item = Case> {
    Client::ALL.into_iter().flat_map(|client| {
        scenarios::ALL.map(|(title, scenario)| {
            Case::new(format!("{}: {title}", client.name()), move || scenario(&Stage::new(client)?))
        })
    })
}
