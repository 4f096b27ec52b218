mod report;
mod saving;
mod trial;
mod undo;
mod wording;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use toolscout_clients::setup::{self, Binary, Move};
use toolscout_clients::{Client, Machine};
use toolscout_config::{Environment, Folders};

use self::report::{Report, Section, Stage};
use self::saving::Saving;
use super::exit_code;
use crate::gateways::client_name;
use crate::output::{complain, print_json, print_text};
use crate::style::{BAD, Text, paint};
use crate::terminal;

/// Move your clients' MCP servers behind the gateway, or back
///
/// Shows the change and asks first. Each server is started once, and moves only if it lists its
/// tools. Your rules go with it; a server whose protection would be weakened stays where it is.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout setup
  toolscout setup --client codex --dry-run
  toolscout setup --undo")]
pub struct Setup {
    /// Only this client; may be repeated [default: every one that is found]
    #[arg(long, value_name = "NAME", value_parser = client_name())]
    client: Vec<Client>,
    /// Show the change, but write and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Give the clients their servers back
    #[arg(long)]
    undo: bool,
    /// Also edit files that git tracks
    #[arg(long)]
    include_tracked: bool,
    /// Start this project's servers even if no client has approved them
    #[arg(long)]
    trust_project: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn on_this_machine() -> Result<setup::Setup> {
    let environment = Environment::of_process();
    let folders = Folders::find(&environment)?;
    Ok(setup::Setup {
        binary: Binary::find(&environment, &folders).context("cannot find toolscout's own path")?,
        machine: Machine::new(environment)?,
        folders,
        edits_tracked: false,
        trusts_project: false,
    })
}

impl Setup {
    pub async fn run(self) -> Result<ExitCode> {
        let setup = setup::Setup {
            edits_tracked: self.include_tracked,
            trusts_project: self.trust_project,
            ..on_this_machine()?
        };
        let mut report = Report::default();
        match self.undo {
            true => self.take_back(&setup, &mut report)?,
            false => self.set_up(&setup, &mut report).await?,
        }
        if self.json {
            print_json(&serde_json::to_string(&report)?)?;
        }
        for error in &report.errors {
            complain(paint(BAD, "error:") + " " + error);
        }
        Ok(exit_code(report.errors.is_empty()))
    }

    async fn set_up(&self, setup: &setup::Setup, report: &mut Report) -> Result<()> {
        let clients = self.clients(|client| client.is_installed(&setup.machine));
        if clients.is_empty() {
            let known = Client::ALL.map(Client::name).join(", ");
            bail!(
                "no client was found; toolscout knows {known}. For another, see `toolscout serve --help`"
            );
        }
        let mut moves = Vec::new();
        for client in clients {
            let planned = setup.plan(client).and_then(|own| {
                report.note_other_servers(setup, client, &own)?;
                let sections = own.iter().map(|it| Section::of(setup, it, Stage::Planned));
                Ok((sections.collect::<Result<Vec<_>, _>>()?, own))
            });
            match planned {
                Ok((_, own)) if own.is_empty() => {
                    self.show(format!("{client} has no MCP servers here.\n"))?
                }
                Ok((sections, own)) => moves.extend(own.into_iter().zip(sections)),
                Err(error) => report.errors.push(format!("{client}: {error}")),
            }
        }
        for (_, section) in &moves {
            self.show(section.describe(&setup.machine) + "\n")?;
        }
        for words in &report.notes {
            self.show(wording::note(words) + "\n")?;
        }
        let (moves, sections): (Vec<Move>, Vec<_>) = moves.into_iter().unzip();
        if !self.agrees(
            sections.iter().any(|it| it.changes),
            "Start these servers and make the change?",
        )? {
            report.places = sections;
            return Ok(());
        }
        for (mut it, planned) in moves.into_iter().zip(sections) {
            if !planned.changes {
                report.places.push(planned);
                continue;
            }
            match self.carry_out(setup, &mut it).await {
                Ok(section) => {
                    self.show(section.summarise(&planned, &setup.machine) + "\n")?;
                    report.places.push(section);
                }
                Err(error) if error.is::<trial::Interrupted>() => return Err(error),
                Err(error) => report.errors.push(format!("{}: {error:#}", it.client)),
            }
        }
        self.show(report.next_steps())
    }

    async fn carry_out(&self, setup: &setup::Setup, it: &mut Move) -> Result<Section> {
        trial::try_servers(setup, it, !self.yes).await?;
        let mut tokens = None;
        if it.change(setup)?.is_some_and(|change| !change.is_empty()) {
            tokens = self.weigh(setup, it).await?;
        }
        let mut section = Section::of(setup, it, Stage::Done)?;
        section.backups = it.apply(setup)?;
        if section.changes {
            section.tokens = tokens;
            section.notes.extend(saving::warm(setup, it).await?);
        }
        Ok(section)
    }

    /// A first move that would cost tokens needs a yes of its own.
    async fn weigh(&self, setup: &setup::Setup, it: &mut Move) -> Result<Option<Saving>> {
        let saving = saving::measure(setup, it).await?;
        if saving.loss().is_none() || it.has_gateway || self.yes {
            return Ok(Some(saving));
        }
        self.show(
            Text::from(format!("{}, {} servers\n  ", it.client, it.place.scope))
                + saving.describe(),
        )?;
        if trial::confirms("Move them anyway? [y/N]".into()).await? {
            return Ok(Some(saving));
        }
        for server in &mut it.servers {
            server.stays.get_or_insert("the gateway would cost more tokens than it saves".into());
        }
        Ok(None)
    }

    fn clients(&self, by_default: impl Fn(Client) -> bool) -> Vec<Client> {
        let is_chosen = |&it: &Client| {
            if self.client.is_empty() { by_default(it) } else { self.client.contains(&it) }
        };
        Client::ALL.into_iter().filter(is_chosen).collect()
    }

    /// With `--json`, words are only for someone who is to be asked.
    fn show(&self, text: impl Into<Text>) -> Result<()> {
        if !self.json {
            print_text(text)?;
        } else if !self.yes && !self.dry_run {
            complain(text);
        }
        Ok(())
    }

    fn agrees(&self, has_changes: bool, question: &str) -> Result<bool> {
        if !has_changes || self.dry_run {
            let why = if has_changes {
                "This was a dry run: nothing was changed."
            } else {
                "There is nothing to change."
            };
            return self.show(why).map(|()| false);
        }
        let no_terminal = |why| anyhow!("nothing was changed: {why}; pass --yes to go ahead");
        if !self.yes
            && terminal::ask(&format!("{question} [y/N]")).map_err(no_terminal)? != Some('y')
        {
            bail!("nothing was changed");
        }
        Ok(true)
    }
}
