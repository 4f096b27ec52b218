//! `remove`, `enable` and `disable`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use toolscout_config::{ConfigFile, ServerConfig};

use super::{Draft, Target};
use crate::output::print_text;
use crate::sources::find_server;

#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    target: Target,
    /// The servers' names in the config
    #[arg(value_name = "SERVER", required = true)]
    servers: Vec<String>,
}

impl Selection {
    /// Rules about a server's tools stay, for the day that it is added again.
    pub fn remove(self) -> Result<ExitCode> {
        self.edit(|draft, server| {
            file_of(draft, server)?.remove(&server.place)?;
            let removed = format!("Removed {} from {}.", server.name, server.file.display());
            Ok(match find_server(&draft.config()?, &server.name) {
                Ok(other) => {
                    format!("{removed} Another of that name is in {}.", other.file.display())
                }
                Err(_) => removed,
            })
        })
    }

    pub fn switch(self, on: bool) -> Result<ExitCode> {
        self.edit(|draft, server| {
            let (name, state) = (&server.name, if on { "enabled" } else { "disabled" });
            if server.disabled != on {
                return Ok(format!("{name} is already {state}."));
            }
            set_switch(file_of(draft, server)?, &server.place, on)?;
            ensure!(
                find_server(&draft.config()?, name)?.disabled != on,
                "{name} is turned off outside its own entry in {}: edit that file, or use its client",
                server.file.display()
            );
            Ok(format!("{name} is now {state} in {}.", server.file.display()))
        })
    }

    /// Saves nothing unless `change` succeeds for every server.
    fn edit(
        &self,
        change: impl Fn(&mut Draft, &ServerConfig) -> Result<String>,
    ) -> Result<ExitCode> {
        let mut draft = self.target.open()?;
        for file in &draft.files {
            ensure!(file.original().is_some(), "there is no {}", file.path().display());
        }
        let config = draft.config()?;
        let each = self.servers.iter().map(|name| change(&mut draft, find_server(&config, name)?));
        let done = each.collect::<Result<Vec<_>>>()?;
        draft.save()?;
        print_text(done.join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn file_of<'a>(draft: &'a mut Draft, server: &ServerConfig) -> Result<&'a mut ConfigFile> {
    let file = draft.files.iter_mut().rfind(|file| file.path() == server.file);
    file.with_context(|| format!("{} has moved; try again", server.file.display()))
}

/// Under the key that the file's own client reads: Codex, OpenCode and Zed say `enabled`.
fn set_switch(file: &mut ConfigFile, place: &[String], on: bool) -> Result<()> {
    let key = |name: &str| [place, &[name.to_owned()]].concat();
    let says_enabled = ["mcp_servers", "mcp", "context_servers"].contains(&place[0].as_str())
        || !file.get(&key("enabled")).is_null();
    match (on, says_enabled) {
        (true, _) => ["enabled", "disabled"].iter().try_for_each(|it| file.remove(&key(it))),
        (false, true) => file.set(&key("enabled"), &Value::Bool(false)),
        (false, false) => file.set(&key("disabled"), &Value::Bool(true)),
    }
    .map_err(Into::into)
}
