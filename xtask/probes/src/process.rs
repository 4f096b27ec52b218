//! Probes that run another program.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::{Value, json};

use crate::timed;

/// A child's peak memory starts at its parent's, so that must be as small as this program.
pub fn command(expected: &str, program: &str, arguments: &[&str]) -> Result<Value> {
    let (output, time) = timed(|| Command::new(program).args(arguments).output());
    let (output, usage) = (output?, getrusage(UsageWho::RUSAGE_CHILDREN)?);
    let [printed, log] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    // Status 1 also means findings.
    let has_run = match output.status.code() {
        Some(0) => printed.contains(expected) || log.contains(expected),
        status => status == Some(1) && !printed.is_empty() && printed.contains(expected),
    };
    ensure!(has_run, "{} without {expected:?}:\n{printed:.2000}\n{log}", output.status);
    let cpu = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3;
    let unit = if cfg!(target_os = "macos") { 1. } else { 1024. };
    let peak = usage.max_rss() as f64 * unit / 1e6;
    Ok(json!({"Time, ms": [time], "CPU ms": [cpu], "Peak memory, MB": [peak]}))
}

/// Copies bytes to a server and back, on a thread each way, and reads none of them.
pub fn relay(program: &str, arguments: &[&str]) -> Result<()> {
    let mut server = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
    std::thread::spawn(move || copy(io::stdin(), input));
    // Standard output would hold back the end of a long line.
    copy(
        output,
        std::fs::File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?),
    )?;
    server.wait()?;
    Ok(())
}

/// Unlike `io::copy` this never splices, which no gateway could do.
fn copy(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = from.read(&mut buffer)? {
        to.write_all(&buffer[..length])?;
    }
    Ok(())
}
