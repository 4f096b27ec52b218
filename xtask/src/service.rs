//! Programs that listen on a loopback port until they are dropped.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::supervised::Supervised;

const TIME_TO_LISTEN: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

pub struct Service {
    pub port: u16,
    pub process: Supervised,
}

impl Service {
    /// For a program that must be told its port.
    pub fn on_free_port(command: impl FnOnce(u16) -> Result<Command>) -> Result<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        Self::start(&mut command(port)?, |_| {
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok().then_some(port)
        })
    }

    /// Waits until `port`, given the log so far, says where the program listens.
    pub fn start(command: &mut Command, port: impl Fn(&str) -> Option<u16>) -> Result<Self> {
        let mut process = Supervised::spawn(command, Stdio::null())?;
        let mut output = process.child.stdout.take().context("no output pipe")?;
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        let started = Instant::now();
        loop {
            if let Some(port) = port(&process.log()) {
                return Ok(Self { port, process });
            }
            ensure!(
                process.child.try_wait()?.is_none() && started.elapsed() < TIME_TO_LISTEN,
                "{} never listened:\n{}",
                command.get_program().display(),
                process.log_tail()
            );
            thread::sleep(POLL_INTERVAL);
        }
    }

    pub fn allow(&self, time: Duration) {
        self.process.allow(time);
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address())
    }

    /// Adds the end of the log to a failure.
    pub fn explain<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            anyhow::anyhow!("{error:#}\nLog of {}:\n{}", self.address(), self.process.log_tail())
        })
    }
}

/// The port that toolscout's log says it listens on.
pub fn announced_port(log: &str) -> Option<u16> {
    let rest = log.split_once("Listening on http://127.0.0.1:")?.1;
    rest.split_once(|c: char| !c.is_ascii_digit())?.0.parse().ok()
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process.child), Signal::TERM);
    }
}
