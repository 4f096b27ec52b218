//! The archives that crates.io would hold. Building them together verifies them as `cargo package`
//! would one by one, and spares a build of the dependencies for each.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Workshop;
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

/// Unpacks every archive, and gives the flags with which Cargo builds `wanted` from them alone.
pub fn unpacked(workshop: &Workshop, wanted: &str) -> Result<[PathBuf; 4]> {
    let metadata = output_of(cargo().args(["metadata", "--no-deps", "--format-version", "1"]))?;
    let mut packages = serde_json::from_str::<Metadata>(&metadata)?.packages;
    packages.retain(|package| package.publish.is_none());
    let folder_of = |name: &str| workshop.folder.path("crates").join(name);
    if !folder_of(wanted).exists() {
        let all = packages.iter().flat_map(|package| ["--package", &package.name]);
        run_step(cargo().args(["package", "--quiet", "--no-verify", "--allow-dirty"]).args(all))?;
        for Package { name, version, .. } in &packages {
            fs::create_dir_all(folder_of(name))?;
            let mut tar = Command::new("tar");
            tar.arg("-xzf").arg(target_dir().join(format!("package/{name}-{version}.crate")));
            run_step(tar.args(["--strip-components", "1"]).current_dir(folder_of(name)))?;
        }
    }

    // In a file that Cargo finds by itself, which yields to variables as the manifest does.
    workshop.folder.write("crates/.cargo/config.toml", profiles()?)?;
    let mut config = "[patch.crates-io]\n".to_owned();
    for Package { name, .. } in packages.iter().filter(|package| package.name != wanted) {
        config += &format!("{name}.path = {:?}\n", folder_of(name).display().to_string());
    }
    let config = workshop.folder.write("registry.toml", config)?;
    // The lock file names our crates as published. This points it at the archives.
    let mut fetch = cargo();
    fetch.args(["fetch", "--quiet", "--target", "host-tuple", "--config"]).arg(&config);
    run_step(fetch.current_dir(folder_of(wanted)))?;
    Ok(["--config".into(), config, "--path".into(), folder_of(wanted)])
}

/// The end of the workspace's manifest. Without it, every dependency would be built again.
fn profiles() -> Result<String> {
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
    Ok(manifest[manifest.find("\n[profile.").context("Cargo.toml has no profiles")?..].to_owned())
}
