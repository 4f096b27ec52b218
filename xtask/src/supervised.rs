//! Child processes that cannot hang a task or outlive it.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::NamedTempFile;

const TIME_TO_RUN: Duration = Duration::from_secs(180);
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
const LOG_LINES_SHOWN: usize = 20;

pub struct Supervised {
    pub child: Child,
    log: NamedTempFile,
    time_left: Sender<Duration>,
}

impl Supervised {
    /// Starts `command` with piped output, and its errors in a log.
    pub fn spawn(command: &mut Command, input: Stdio) -> Result<Self> {
        let log = NamedTempFile::new()?;
        command.stdin(input).stdout(Stdio::piped()).stderr(File::try_clone(log.as_file())?);
        let child = command.process_group(0).spawn();
        let child = child.with_context(|| format!("cannot run {:?}", command.get_program()))?;
        let time_left = watchdog(Pid::from_child(&child));
        Ok(Self { child, log, time_left })
    }

    /// Gives the process this long from now.
    pub fn allow(&self, time: Duration) {
        let _ = self.time_left.send(time);
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into()
    }

    pub fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.allow(TIME_TO_EXIT);
        // Waiting closes the child's input, which asks an MCP server to exit.
        let _ = self.child.wait();
    }
}

/// Kills the group when its time is up. Sending sets a new time; dropping the sender calls it off.
fn watchdog(group: Pid) -> Sender<Duration> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut outcome = Ok(TIME_TO_RUN);
        while let Ok(time_left) = outcome {
            outcome = receiver.recv_timeout(time_left);
        }
        if outcome == Err(RecvTimeoutError::Timeout) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    });
    sender
}

/// Runs `command` to a successful end and returns what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let mut process = Supervised::spawn(command, Stdio::null())?;
    let output = std::io::read_to_string(process.child.stdout.take().context("no output pipe")?)?;
    let status = process.child.wait()?;
    let program = command.get_program().display();
    ensure!(status.success(), "{program} failed ({status}):\n{output}\n{}", process.log_tail());
    Ok(output)
}
