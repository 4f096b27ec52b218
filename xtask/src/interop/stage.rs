//! What one case runs on: a fresh sandbox with a client, the gateway and the real servers.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::clients::Client;
use super::model::{self, Call, Seen};
use super::servers;
use crate::gateway::Gateway;
use crate::sandbox::{Sandbox, path_with_node};
use crate::workspace::Profile;

pub struct Stage {
    client: Client,
    sandbox: Sandbox,
    gateway: Gateway,
}

impl Stage {
    pub fn new(client: Client) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let mut gateway = Gateway::over(&sandbox, Profile::Debug, &servers::set_up(&sandbox)?)?;
        gateway.env.insert("PATH", path_with_node()?);
        Ok(Self { client, sandbox, gateway })
    }

    pub fn project(&self) -> PathBuf {
        self.sandbox.path(servers::PROJECT)
    }

    pub fn warm_cache(&self) -> Result<()> {
        self.gateway.warm_cache(&self.sandbox)
    }

    /// Fails unless exactly these servers, in name order, started since the last check.
    pub fn expect_starts(&self, expected: &[&str]) -> Result<()> {
        let starts = servers::take_starts(&self.sandbox)?;
        ensure!(starts == expected, "started {starts:?}, expected {expected:?}");
        Ok(())
    }

    /// Runs the client while the model makes these calls, one a turn.
    pub fn play(&self, script: Vec<Call>) -> Result<Seen> {
        model::play(self.client.dialect(), script, |model_url| {
            let mut client = self.client.command(&self.sandbox, &self.gateway, model_url)?;
            client.env("PATH", &self.gateway.env["PATH"]);
            Ok(client)
        })
    }
}
