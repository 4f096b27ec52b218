//! The wheel that holds the binary, run as `uvx` and `pipx` users would.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Launcher, Workshop};
use crate::install::{Bundle, Registry};
use crate::workspace::{root, run_step, target_dir};

const TOOLS: Bundle = Bundle {
    name: "packaging",
    registry: Registry::PyPi,
    packages: &["maturin==1.17.3", "pipx==1.22.0", "uv==0.14.0"],
};

pub fn folder() -> PathBuf {
    target_dir().join("wheels")
}

pub fn through_uvx(workshop: &Workshop) -> Result<Launcher> {
    let wheel = wheel(workshop)?;
    let flags = ["--offline".into(), "--python".into(), TOOLS.program("python"), "--from".into()];
    Ok([&[TOOLS.program("uvx")], &flags[..], &[wheel, "toolscout".into()]].concat())
}

pub fn through_pipx(workshop: &Workshop) -> Result<Launcher> {
    let (wheel, home) = (wheel(workshop)?, workshop.folder.path("installs/pipx"));
    let mut pipx = Command::new(TOOLS.program("pipx"));
    pipx.env("HOME", &home).env("PIPX_HOME", &home).env("PIPX_BIN_DIR", home.join("bin"));
    run_step(
        pipx.args(["install", "--quiet"]).arg(wheel).current_dir(workshop.folder.path("work")),
    )?;
    Ok(vec![home.join("bin/toolscout")])
}

/// Built once in a run.
fn wheel(workshop: &Workshop) -> Result<PathBuf> {
    if !folder().exists() {
        TOOLS.install()?;
        let mut maturin = Command::new(TOOLS.program("maturin"));
        maturin.args(["build", "--quiet", "--profile", workshop.profile_name()]);
        maturin.arg("--target-dir").arg(target_dir()).arg("--out").arg(folder());
        run_step(maturin.current_dir(root()))?;
    }
    Ok(fs::read_dir(folder())?.next().context("maturin wrote no wheel")??.path())
}
