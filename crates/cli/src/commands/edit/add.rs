use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use toolscout_clients::{Client, Machine};
use toolscout_config::{Config, ConfigFile, Folders};

use super::definition::Definition;
use super::{Draft, Target};
use crate::commands::wrong_usage;
use crate::gateways;
use crate::output::print_text;
use crate::sources::find_server;

const SERVERS: &str = "mcpServers";

/// Add a server to the config, with the arguments of `claude mcp add`
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  toolscout add time -- uvx mcp-server-time
  toolscout add github -e 'GITHUB_TOKEN=${GITHUB_TOKEN}' -- github-mcp-server stdio
  toolscout add --transport http linear https://mcp.linear.app/mcp
  toolscout add files '{"command": "npx", "args": ["-y", "some-server"]}'"#)]
pub struct Add {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    server: Definition,
}

impl Add {
    pub fn run(self) -> Result<ExitCode> {
        let definition = match self.server.to_json() {
            Ok(definition) => definition,
            Err(error) => return Ok(wrong_usage(error)),
        };
        let (mut draft, name) = (self.target.open()?, &self.server.name);
        let before = draft.config()?;
        if let Ok(existing) = find_server(&before, name) {
            bail!("{} has a server {name:?} already: remove it first", existing.file.display());
        }
        let file = &mut draft.files[draft.home];
        let (path, keys) = (file.path().to_owned(), file.keys(&[""; 0]));
        let foreign = || {
            let path = path.display();
            format!("{path} is in a client's own format: add the server there, or to another file")
        };
        ensure!(
            keys.is_empty() || keys.iter().any(|it| it == SERVERS || it == "toolscout"),
            foreign()
        );
        file.set(&[SERVERS, name], &definition)?;
        let mut after = draft.config().context("nothing was added")?;
        ensure!(after.servers.len() > before.servers.len(), foreign());
        let alone = [("the definition".into(), json!({SERVERS: {name: definition}}).to_string())];
        ensure!(
            find_server(&Config::parse(&alone, &draft.environment)?, name)?.reads
                == find_server(&after, name)?.reads,
            "{} follows its client's format, which would not expand these variables",
            path.display()
        );
        if definition["trust"] != true {
            end_trust(&draft, &path)?;
        }
        draft.save()?;
        print_text(format!("Added {name} to {}.", path.display()))?;
        let is_own = path == Folders::find(&draft.environment)?.config_file;
        after.named_files = Vec::from_iter((!is_own).then_some(path));
        print_text(self.next_step(&draft, &after)?)?;
        Ok(ExitCode::SUCCESS)
    }

    fn next_step(&self, draft: &Draft, config: &Config) -> Result<String> {
        let server = find_server(config, &self.server.name)?;
        let mut lines = vec![match &server.transport {
            Ok(_) => format!("Try it with `{}`.", config.command_line("refresh", &server.name)),
            Err(why) => format!("It could not start from this shell: {why}."),
        }];
        let Ok(machine) = Machine::new(draft.environment.clone()) else {
            return Ok(lines.concat());
        };
        let folders = Folders::find(&draft.environment)?;
        for client in gateways::clients_with_one(&machine, &folders) {
            let gateways = gateways::of_client(client, &machine, &folders)?;
            let is_served = gateways.iter().any(|gateway| gateway.serves(&server.file));
            let flag = format!("--client {}", client.name());
            if !is_served && config.named_files.is_empty() {
                lines.push(format!("{client} reads another file: to add it there, pass {flag}."));
            } else if is_served && !server.reads.is_empty() && client != Client::ClaudeCode {
                lines.push(format!(
                    "Run `toolscout setup {flag}`, so that it passes the variables on."
                ));
            }
        }
        Ok(lines.join("\n"))
    }
}

/// Gemini CLI trusts a gateway as a whole, so a new server behind it would run unasked.
fn end_trust(draft: &Draft, config: &Path) -> Result<()> {
    let Ok(machine) = Machine::new(draft.environment.clone()) else { return Ok(()) };
    let all = gateways::of_client(Client::Gemini, &machine, &Folders::find(&draft.environment)?);
    for gateway in all.unwrap_or_default() {
        if gateway.entry.definition["trust"] == true && gateway.serves(config) {
            let mut settings = ConfigFile::open(&gateway.place.file)?;
            settings.set(&[SERVERS, &gateway.entry.name, "trust"], &false.into())?;
            settings.save().context("nothing was added, since Gemini CLI would trust it")?;
            print_text("Gemini CLI trusted the gateway; once restarted, it asks about its calls.")?;
        }
    }
    Ok(())
}
