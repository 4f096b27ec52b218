//! A temporary home, and commands that see nothing of the user's environment.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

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
}
