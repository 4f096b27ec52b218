//! Keeps third-party programs off the network.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

const INSIDE: &str = "XTASK_LOOPBACK_ONLY";

/// Runs `prepare` with the network, then restarts this task in a network namespace that has only
/// loopback. Returns in the restarted task, or with a warning where no namespace can be made.
pub fn go_offline_after(prepare: impl FnOnce() -> Result<()>) -> Result<()> {
    if env::var_os(INSIDE).is_some() {
        return Ok(());
    }
    // Read first: a build may replace the file, and the path then reads as deleted.
    let this_program = env::current_exe()?;
    prepare()?;
    let Some(mut restart) = loopback_only() else { return Ok(()) };
    restart.arg(this_program).args(env::args_os().skip(1)).env(INSIDE, "1");
    Err(restart.exec()).context("cannot restart in a network namespace")
}

/// A command that runs its arguments in such a namespace, or `None` with a warning.
pub fn loopback_only() -> Option<Command> {
    let works = |flags: &&[&str]| {
        unshare(flags).arg("true").output().is_ok_and(|probe| probe.status.success())
    };
    let flags = [&["--net"][..], &["--net", "--map-root-user"]].into_iter().find(works);
    if flags.is_none() {
        eprintln!(
            "warning: no network namespace (it needs unshare and ip); the network stays reachable"
        );
    }
    flags.map(unshare)
}

fn unshare(flags: &[&str]) -> Command {
    let script = r#"(PATH="$PATH:/usr/sbin:/sbin"; ip link set lo up) && exec "$@""#;
    let mut command = Command::new("unshare");
    command.args(flags).args(["sh", "-c", script, "sh"]);
    command
}
