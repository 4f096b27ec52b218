//! A temporary home, and commands that see nothing of the user's environment.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::supervised::output_of;

pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub struct Sandbox {
    root: PathBuf,
    _removed_on_drop: TempDir,
}

impl Sandbox {
    pub fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("toolscout-xtask-")?;
        let sandbox = Self { root: folder.path().canonicalize()?, _removed_on_drop: folder };
        for name in ["home", "tmp", "work"] {
            fs::create_dir(sandbox.path(name))?;
        }
        Ok(sandbox)
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        fs::write(&path, contents)?;
        Ok(path)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path("work"));
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        command.env("PATH", SYSTEM_PATH).env("LANG", "C.UTF-8");
        command
    }

    /// Like `command`, for a program that is Node, or starts it.
    pub fn command_with_node(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = self.command(program);
        command.env("PATH", path_with_node()?);
        Ok(command)
    }
}

/// Asks Node where it is, because a version manager's shim needs the user's own home.
pub fn path_with_node() -> Result<PathBuf> {
    let node = output_of(Command::new("node").args(["--print", "process.execPath"]))?;
    let folder = Path::new(node.trim()).parent().context("node has no folder")?;
    Ok(format!("{}:{SYSTEM_PATH}", folder.display()).into())
}
