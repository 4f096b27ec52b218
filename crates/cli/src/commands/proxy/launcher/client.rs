//! The command to launch, and what is added to it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tempfile::{NamedTempFile, TempPath};
use tokio::process::{Child, Command};

use super::super::BACKEND_KEY;

const FILE_PREFIX: &str = "toolscout-launch-";
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);

/// Whether an earlier launch wrote this file, and removed it.
pub(super) fn is_leftover(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(FILE_PREFIX) && !file.exists()
}

pub struct Client {
    program: PathBuf,
    /// Ours go before the user's, where no subcommand or `--` can take them for its own.
    pub(super) our_arguments: Vec<OsString>,
    pub(super) arguments: Vec<OsString>,
    pub(super) variables: BTreeMap<&'static str, OsString>,
    removed_on_drop: Vec<TempPath>,
}

impl Client {
    /// `None` if there is no command.
    pub fn find(command: &[OsString]) -> Result<Option<Self>> {
        let Some((name, arguments)) = command.split_first() else { return Ok(None) };
        let program = which::which(name).map_err(|_| {
            anyhow!("the command {} was not found, or may not be run", name.display())
        })?;
        Ok(Some(Self {
            program,
            our_arguments: Vec::new(),
            arguments: arguments.to_vec(),
            variables: BTreeMap::new(),
            removed_on_drop: Vec::new(),
        }))
    }

    /// `claude` for `/opt/bin/claude` and for `claude.exe`.
    pub(super) fn name(&self) -> String {
        self.program.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub(super) fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.insert(name, value.into());
    }

    /// Writes a file that only the user can read, and that lasts as long as the client.
    pub(super) fn write(&mut self, contents: &Value) -> Result<PathBuf> {
        let mut file = NamedTempFile::with_prefix(FILE_PREFIX)
            .context("cannot write the client's settings")?;
        file.write_all(contents.to_string().as_bytes())?;
        let path = file.path().to_owned();
        self.removed_on_drop.push(file.into_temp_path());
        Ok(path)
    }

    /// What the client prints when it is run with `question` in place of the user's arguments.
    pub(super) async fn ask(&self, question: &[&str]) -> Result<String> {
        let asking = self.command().args(question).stdin(Stdio::null()).output();
        let asked = format!("`{} {}`", self.name(), question.join(" "));
        let output = tokio::time::timeout(TIME_TO_ANSWER, asking).await;
        let output = output.with_context(|| format!("{asked} did not end"))??;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{asked} failed: {}", complaint.trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// It shares our terminal and our process group.
    pub(super) fn spawn(&self) -> Result<Child> {
        let child = self.command().args(&self.arguments).spawn();
        child.with_context(|| format!("cannot run {}", self.program.display()))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.our_arguments).envs(&self.variables).env_remove(BACKEND_KEY);
        command.kill_on_drop(true);
        command
    }
}
