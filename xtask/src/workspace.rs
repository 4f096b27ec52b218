//! Where the repository and its build products are, and how to build them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the repository")
}

/// Found from this program's own path, which follows every way of moving Cargo's output.
pub fn target_dir() -> PathBuf {
    let program = env::current_exe().expect("a running program has a path");
    program.ancestors().nth(2).expect("Cargo builds into TARGET/PROFILE").to_owned()
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    pub fn build(self, packages: &[&str]) -> Result<()> {
        let mut cargo = cargo();
        cargo.arg("build");
        cargo.args((self == Self::Release).then_some("--release"));
        cargo.args(packages.iter().flat_map(|package| ["--package", package]));
        run_step(&mut cargo)
    }

    pub fn binary(self, name: &str) -> PathBuf {
        target_dir().join(if self == Self::Release { "release" } else { "debug" }).join(name)
    }
}

/// Runs a build or install step, with the user's environment and terminal.
pub fn run_step(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
