//! A gateway that serves HTTP on a loopback port.

use std::fs::File;
use std::process::Stdio;

use super::after;
use super::http_client::{HttpClient, TOKEN};
use crate::harness::*;

pub struct Gateway {
    pub process: Process,
    address: String,
}

impl Gateway {
    /// `prelude` is shell text that sets its limits.
    pub fn start(sandbox: &Sandbox, prelude: &str) -> Self {
        let mut command = after(prelude, &sandbox.command(&["serve", "--http", "127.0.0.1:0"]));
        let log = File::create(sandbox.path("gateway.log")).unwrap();
        command.env("TOOLSCOUT_TOKEN", TOKEN).stdin(Stdio::null()).stderr(log);
        let process = Process(command.spawn().unwrap());
        let address = wait_for("the address", || {
            let log = sandbox.log();
            Some(log.split_once("Listening on http://")?.1.split_once("/mcp")?.0.to_owned())
        });
        Self { process, address }
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub fn connect(&self, era: Era) -> HttpClient {
        HttpClient::connect(&self.address, era)
    }
}
