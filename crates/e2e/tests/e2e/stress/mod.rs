//! Peers and machines at their worst. These tests read `/proc`, so they run on Linux alone.

pub mod gateway;
pub mod http_client;
pub mod usage;

mod floods;
mod home;
mod limits;
mod shared_cache;
mod slow_reader;

use std::process::Command;

/// 256 MiB: four times the largest message.
const MEMORY_CAP: &str = "ulimit -d 262144";

/// `command`, in a shell that has first run `prelude`.
fn after(prelude: &str, command: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-ec").arg(format!("{prelude}\nexec \"$@\"")).arg("sh");
    shell.arg(command.get_program()).args(command.get_args());
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(command.get_current_dir().unwrap());
    shell
}
