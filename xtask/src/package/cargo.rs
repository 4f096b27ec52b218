//! `cargo install`: from a path, from a git URL, and from the archives that crates.io would hold.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Launcher, Workshop, archives};
use crate::gateway::PACKAGE;
use crate::supervised::output_of;
use crate::workspace::{cargo, root, run_step, target_dir};

const LIBRARY: &str = "toolscout";

pub fn from_path(workshop: &Workshop) -> Result<Launcher> {
    install(workshop, "path", "toolscout", |cargo| {
        cargo.arg("--path").arg(root().join("crates/cli"))
    })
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
    install(workshop, "git", "toolscout", |cargo| {
        cargo.args(["--git", &url, PACKAGE]).env("RUSTC_WORKSPACE_WRAPPER", &wrapper)
    })
}

pub fn from_crates(workshop: &Workshop) -> Result<Launcher> {
    let flags = archives::unpacked(workshop, PACKAGE)?;
    install(workshop, "crates", "toolscout", |cargo| cargo.args(flags))
}

/// An example of the library, built with no more than the library's own archive asks for.
pub fn library_example(workshop: &Workshop, name: &str) -> Result<Launcher> {
    let flags = archives::unpacked(workshop, LIBRARY)?;
    install(workshop, "library", name, |cargo| cargo.args(flags).args(["--example", name]))
}

fn install(
    workshop: &Workshop,
    name: &str,
    program: &str,
    source: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Launcher> {
    let (mut cargo, prefix) = (cargo(), workshop.folder.path(Path::new("installs").join(name)));
    cargo.current_dir(workshop.folder.path("work"));
    cargo.args(["install", "--quiet", "--locked", "--profile", workshop.profile_name()]);
    cargo.arg("--target-dir").arg(target_dir()).arg("--root").arg(&prefix);
    run_step(source(&mut cargo))?;
    Ok(vec![prefix.join("bin").join(program)])
}
