//! Installs toolscout in each way that it is shipped, outside the checkout, and uses it.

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
type Install = fn(&Workshop) -> Result<Launcher>;

/// The wheel and the path come first: they reuse the checkout's own build.
const WAYS: [(&str, Install); 5] = [
    ("path", cargo::from_path),
    ("uvx", wheel::through_uvx),
    ("pipx", wheel::through_pipx),
    ("git", cargo::from_git),
    ("crates", cargo::from_crates),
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
    for (name, install) in ways {
        let start = Instant::now();
        let launcher = install(&workshop).with_context(|| format!("{name}: cannot install"))?;
        trial::run(&workshop, &launcher).with_context(|| format!("{name}: it does not work"))?;
        println!("ok  {name}: searched and called, in {} s", start.elapsed().as_secs());
    }
    println!("The packages are in {}", target_dir().join("{package,wheels}").display());
    Ok(())
}

impl Workshop {
    fn profile_name(&self) -> &'static str {
        if self.profile == Profile::Release { "release" } else { "dev" }
    }
}
