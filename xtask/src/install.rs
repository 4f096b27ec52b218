//! Pinned third-party programs, installed under `target/third-party`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::workspace::{run_step, target_dir};

pub enum Registry {
    Npm,
    PyPi,
    CondaForge,
}

/// Packages that share one folder, and so one set of dependencies.
pub struct Bundle {
    pub name: &'static str,
    pub registry: Registry,
    pub packages: &'static [&'static str],
}

impl Bundle {
    pub fn folder(&self) -> PathBuf {
        target_dir().join("third-party").join(self.name)
    }

    pub fn program(&self, name: &str) -> PathBuf {
        let programs = match self.registry {
            Registry::Npm => "node_modules/.bin",
            Registry::PyPi | Registry::CondaForge => "bin",
        };
        self.folder().join(programs).join(name)
    }

    /// Does nothing if these very packages are installed already.
    pub fn install(&self) -> Result<()> {
        let folder = self.folder();
        let receipt = folder.join("installed.txt");
        // A Python environment stops working when it is moved, so its path counts too.
        let wanted = format!("{} in {}", self.packages.join(" "), folder.display());
        if fs::read_to_string(&receipt).is_ok_and(|installed| installed == wanted) {
            return Ok(());
        }
        eprintln!("Installing {wanted}");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        match self.registry {
            Registry::Npm => run_step(
                Command::new("npm")
                    .args(["install", "--save-exact", "--no-audit", "--no-fund", "--prefix"])
                    .arg(&folder)
                    .args(self.packages),
            )?,
            Registry::PyPi => {
                run_step(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
                let mut pip = Command::new(self.program("pip"));
                run_step(pip.args(["install", "--quiet"]).args(self.packages))?;
            }
            Registry::CondaForge => {
                // It refuses a folder that it did not make.
                fs::remove_dir(&folder)?;
                let mut create = Command::new("micromamba");
                create.args(["create", "--quiet", "--yes", "--override-channels"]);
                create.args(["--channel", "conda-forge", "--prefix"]).arg(&folder);
                run_step(create.args(self.packages))?;
            }
        }
        Ok(fs::write(receipt, wanted)?)
    }
}
