mod check;
pub(super) mod claude_code;
mod client;
mod config;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use toolscout_clients::{Client, Machine};
use toolscout_config::{Environment, Folders};

use self::check::{Check, Section, Status};
use super::exit_code;
use crate::gateways::Servers;
use crate::output::{print_json, print_text};
use crate::sources::ConfigFlags;

/// Explain why tool search is off, or does not find a tool
///
/// Checks each installed client's settings, and starts the servers of your toolscout configs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout doctor
  toolscout doctor --client claude-code
  toolscout doctor -c .mcp.json --tool create_issue")]
#[command(mut_arg("client", |client| client.help("Check only this client, and its gateways")))]
pub struct Doctor {
    #[command(flatten)]
    flags: ConfigFlags,
    /// Also say where this tool is, or why it is missing
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub async fn run(self) -> Result<ExitCode> {
        let environment = Environment::of_process();
        let (machine, folders) = (Machine::new(environment.clone())?, Folders::find(&environment)?);
        let (mut sections, mut configs) = (Vec::new(), Vec::<(Vec<PathBuf>, Environment)>::new());
        for client in self.clients(&machine) {
            let (mut checks, mut is_covered) = (Vec::new(), false);
            match Servers::of(client, &machine, &folders) {
                Ok(servers) => {
                    checks = client::checks(client, &servers, &machine);
                    is_covered = !servers.gateways.is_empty() && servers.others.is_empty();
                    let own = servers.gateways.iter().filter(|gateway| gateway.is_the_users);
                    configs
                        .extend(own.map(|it| (it.configs.clone(), it.environment(&environment))));
                }
                Err(error) => checks.push(Check::unreadable("client config", error)),
            }
            if client == Client::ClaudeCode {
                checks.splice(..0, claude_code::checks(&machine, is_covered).await);
            }
            sections.push(Section { title: client.to_string(), checks });
        }
        if !self.flags.config.is_empty() {
            configs.retain(|_| self.flags.client.is_some());
            configs.push((self.flags.config.clone(), environment.clone()));
        } else if folders.config_file.exists()
            && (self.flags.client.is_none() || configs.is_empty())
        {
            configs.push((vec![folders.config_file.clone()], environment.clone()));
        }
        for (at, (paths, environment)) in configs.iter().enumerate() {
            if configs[..at].iter().all(|(earlier, _)| earlier != paths) {
                let sources = self.flags.load_files(paths.clone(), environment);
                let Some(checks) = config::checks(sources, self.tool.as_deref()).await? else {
                    return Ok(ExitCode::FAILURE);
                };
                let files: Vec<_> = paths.iter().map(|path| machine.show(path)).collect();
                sections
                    .push(Section { title: format!("toolscout: {}", files.join(", ")), checks });
            }
        }
        if configs.is_empty() {
            let fix = "run `toolscout setup`, or `toolscout add`";
            let checks = vec![Check::warning("config", "There is no config yet", fix)];
            sections.push(Section { title: "toolscout".into(), checks });
        }
        self.print(&sections)
    }

    fn clients(&self, machine: &Machine) -> Vec<Client> {
        let is_meant = |client: &Client| match self.flags.client {
            Some(named) => named == *client,
            None => client.is_installed(machine),
        };
        Client::ALL.into_iter().filter(is_meant).collect()
    }

    fn print(&self, sections: &[Section]) -> Result<ExitCode> {
        let [problems, warnings] =
            [Status::Problem, Status::Warning].map(|it| check::count(sections, it));
        if self.json {
            print_json(
                &json!({"problems": problems, "warnings": warnings, "sections": sections})
                    .to_string(),
            )?;
        } else {
            print_text(check::show(sections))?;
        }
        Ok(exit_code(problems == 0))
    }
}
