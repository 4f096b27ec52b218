//! Published agent clients, driven by a scripted model, use real servers through the gateway.

mod clients;
mod model;
mod scenarios;
mod servers;
mod stage;

use anyhow::{Result, ensure};

use self::clients::Client;
use self::stage::Stage;
use crate::workspace::Profile;
use crate::{gateway, namespace};

pub fn run(filter: &str) -> Result<()> {
    clients::refuse_system_settings()?;
    namespace::go_offline_after(|| {
        for bundle in [servers::NODE_SERVERS, servers::PYTHON_SERVERS, clients::CLIENTS] {
            bundle.install()?;
        }
        Profile::Debug.build(&[gateway::PACKAGE])
    })?;
    let (mut passed, mut failed) = (0, 0);
    for client in Client::ALL {
        for (title, scenario) in scenarios::ALL {
            let name = format!("{}: {title}", client.name());
            if !name.contains(filter) {
                continue;
            }
            match Stage::new(client).and_then(|stage| scenario(&stage)) {
                Ok(()) => {
                    passed += 1;
                    println!("ok      {name}");
                }
                Err(error) => {
                    failed += 1;
                    println!("FAILED  {name}\n{error:#}\n");
                }
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    ensure!(passed + failed > 0, "no case has `{filter}` in its name");
    if failed > 0 {
        std::process::exit(1);
    }
    Ok(())
}
