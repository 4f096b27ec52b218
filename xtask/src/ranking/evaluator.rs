//! A toolscout binary with its models, which evaluates offline in a sandbox.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::targets::NONE;
use crate::gateway;
use crate::sandbox::Sandbox;
use crate::workspace::{Profile, run_step, target_dir};

/// Models and vectors outlast a sandbox, since they take minutes to make.
pub fn kept_models() -> PathBuf {
    target_dir().join("third-party/models")
}

pub struct Evaluator {
    pub sandbox: Sandbox,
    binary: PathBuf,
}

impl Evaluator {
    pub fn new(profile: Profile) -> Result<Self> {
        let binary = match env::var_os("TOOLSCOUT_BINARY") {
            Some(path) => std::path::absolute(path)?,
            None => {
                profile.build(&[gateway::PACKAGE])?;
                profile.binary("toolscout")
            }
        };
        Ok(Self { sandbox: Sandbox::new()?, binary })
    }

    /// With the release binary as it was last built.
    pub fn built() -> Result<Self> {
        Ok(Self { sandbox: Sandbox::new()?, binary: Profile::Release.binary("toolscout") })
    }

    fn command(&self) -> Command {
        let kept = kept_models();
        let mut command = self.sandbox.command(&self.binary);
        command.env("HF_HUB_CACHE", kept.join("hub")).env("TOOLSCOUT_HOME", kept.join("toolscout"));
        command
    }

    pub fn pull(&self, model: &str) -> Result<()> {
        let network = env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy().to_uppercase();
            name.starts_with("HF_HUB_") && name != "HF_HUB_CACHE"
                || name.starts_with("SSL_CERT_")
                || name.ends_with("_PROXY")
        });
        let mut command = self.command();
        command.args(["model", "pull", model]).envs(network).stdout(Stdio::null());
        // The usual message would print the variables, and a proxy's may hold a password.
        run_step(&mut command).ok().with_context(|| format!("cannot pull the model {model}"))
    }

    pub fn eval(&self, catalog: &Path, queries: &Path, model: &str) -> Result<Value> {
        let mut command = self.command();
        command.env("HF_HUB_OFFLINE", "1").args(["eval", "--json", "--model", model, "--catalog"]);
        let output = command.args([catalog, queries]).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let report: Value = serde_json::from_slice(&output.stdout)?;
        ensure!(model == NONE || report["ranking"] == "hybrid", "the model {model} was not used");
        Ok(report)
    }
}
