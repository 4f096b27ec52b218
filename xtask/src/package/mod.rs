//! Installs toolscout in each way that it is shipped, outside the checkout, and uses it.

mod archives;
mod cargo;
mod trial;
mod wheel;

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::gateway;
use crate::sandbox::Sandbox;
use crate::workspace::{Profile, target_dir};

/// A program and its first arguments, which together run toolscout.
type Launcher = Vec<PathBuf>;
type Way = fn(&Workshop) -> Result<()>;

/// The path and the wheel come first: they reuse the checkout's own build.
const WAYS: [(&str, Way); 6] = [
    ("path", |it| trial::binary(it, cargo::from_path(it)?)),
    ("uvx", |it| trial::binary(it, wheel::through_uvx(it)?)),
    ("pipx", |it| trial::binary(it, wheel::through_pipx(it)?)),
    ("git", |it| trial::binary(it, cargo::from_git(it)?)),
    ("crates", |it| trial::binary(it, cargo::from_crates(it)?)),
    ("library", |it| trial::library(it, cargo::library_example(it, "toolbox")?)),
];

/// Every build shares one profile and the checkout's target folder, so that the dependencies are
/// compiled once.
struct Workshop {
    profile: Profile,
    folder: Sandbox,
}

pub fn run(filter: &str, release: bool) -> Result<()> {
    let profile = if release { Profile::Release } else { Profile::Debug };
    profile.build(&[gateway::PACKAGE, trial::SERVERS])?;
    let workshop = Workshop { profile, folder: Sandbox::new()? };
    fs::copy(profile.binary(trial::SERVERS), workshop.folder.path(trial::SERVERS))?;
    if wheel::folder().exists() {
        fs::remove_dir_all(wheel::folder())?;
    }
    let ways: Vec<_> = WAYS.iter().filter(|(name, _)| name.contains(filter)).collect();
    anyhow::ensure!(!ways.is_empty(), "no way to install is named {filter:?}");
    for (name, way) in ways {
        let start = Instant::now();
        way(&workshop).with_context(|| format!("the way {name} failed"))?;
        println!("ok  {name}, in {} s", start.elapsed().as_secs());
    }
    println!("The packages are in {}", target_dir().join("{package,wheels}").display());
    Ok(())
}

impl Workshop {
    fn profile_name(&self) -> &'static str {
        if self.profile == Profile::Release { "release" } else { "dev" }
    }
}
