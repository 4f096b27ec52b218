//! `cargo install`: from a path, from a git URL, and from the archives that crates.io would hold.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Launcher, Workshop};
use crate::gateway::PACKAGE;
use crate::supervised::output_of;
use crate::workspace::{cargo, root, run_step, target_dir};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// The registries that it may go to, if not all.
    publish: Option<Vec<String>>,
}

pub fn from_path(workshop: &Workshop) -> Result<Launcher> {
    install(workshop, "path", |cargo| cargo.arg("--path").arg(root().join("crates/cli")))
}

/// From a new repository with the files as they are now, committed or not.
pub fn from_git(workshop: &Workshop) -> Result<Launcher> {
    let repository = workshop.folder.path("toolscout.git");
    let git = |args: &[&str]| {
        let mut git = workshop.folder.command("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", root()).current_dir(root());
        output_of(
            git.args(["-c", "user.name=xtask", "-c", "user.email=xtask@localhost"]).args(args),
        )
    };
    git(&["init", "--quiet"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--message", "Package"])?;
    let url = format!("file://{}", repository.display());
    // Cargo would take the checkout's build of our crates for the repository's, unread. Under a
    // wrapper with a new path it builds them, and only them, again.
    let wrapper = workshop.folder.path("env");
    std::os::unix::fs::symlink("/usr/bin/env", &wrapper)?;
    install(workshop, "git", |cargo| {
        cargo.args(["--git", &url, PACKAGE]).env("RUSTC_WORKSPACE_WRAPPER", &wrapper)
    })
}

/// Building the unpacked archives together verifies them as `cargo package` would one by one, and
/// spares a build of the dependencies for each.
pub fn from_crates(workshop: &Workshop) -> Result<Launcher> {
    let metadata = output_of(cargo().args(["metadata", "--no-deps", "--format-version", "1"]))?;
    let mut packages = serde_json::from_str::<Metadata>(&metadata)?.packages;
    packages.retain(|package| package.publish.is_none());
    let selection = packages.iter().flat_map(|package| ["--package", &package.name]);
    run_step(cargo().args(["package", "--quiet", "--no-verify", "--allow-dirty"]).args(selection))?;

    let mut config = format!("{}\n[patch.crates-io]\n", profiles()?);
    for Package { name, version, .. } in &packages {
        let (archive, folder) = (format!("{name}-{version}.crate"), workshop.folder.path(name));
        fs::create_dir(&folder)?;
        let mut tar = Command::new("tar");
        tar.arg("-xzf").arg(target_dir().join("package").join(archive));
        run_step(tar.args(["--strip-components", "1"]).current_dir(&folder))?;
        if name != PACKAGE {
            config += &format!("{name}.path = {:?}\n", folder.display().to_string());
        }
    }
    let config = workshop.folder.write("registry.toml", config)?;
    let binary = workshop.folder.path(PACKAGE);
    // The lock file names our crates as published. This points it at the archives.
    let mut fetch = cargo();
    fetch.args(["fetch", "--quiet", "--target", "host-tuple", "--config"]).arg(&config);
    run_step(fetch.current_dir(&binary))?;
    install(workshop, "crates", |cargo| {
        cargo.arg("--config").arg(&config).arg("--path").arg(&binary)
    })
}

/// The end of the workspace's manifest. Without it, every dependency would be built again.
fn profiles() -> Result<String> {
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
    Ok(manifest[manifest.find("\n[profile.").context("Cargo.toml has no profiles")?..].to_owned())
}

fn install(
    workshop: &Workshop,
    name: &str,
    source: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Launcher> {
    let (mut cargo, prefix) = (cargo(), workshop.folder.path(Path::new("installs").join(name)));
    cargo.current_dir(workshop.folder.path("work"));
    cargo.args(["install", "--quiet", "--locked", "--profile", workshop.profile_name()]);
    cargo.arg("--target-dir").arg(target_dir()).arg("--root").arg(&prefix);
    run_step(source(&mut cargo))?;
    Ok(vec![prefix.join("bin/toolscout")])
}
