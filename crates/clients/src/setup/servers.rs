//! Decides which of a place's servers move.

use std::collections::BTreeSet;
use std::path::PathBuf;

use toolscout_config::{Config, ConfigFile, Environment, ServerConfig, Transport};
use toolscout_search::Catalog;

use super::Error;
use super::profile::config_of;
use crate::survey::{Survey, codex_allows};
use crate::{Client, Entry, Place};

/// The servers of one place, on their way behind one gateway.
pub struct Move {
    pub client: Client,
    pub place: Place,
    /// Its name among the client's servers.
    pub gateway: String,
    pub profile: PathBuf,
    /// An earlier one that `--undo` has kept, whose restrictions go on holding.
    pub kept_profile: Option<ConfigFile>,
    pub servers: Vec<Candidate>,
    /// Whether an earlier run has put the gateway there.
    pub has_gateway: bool,
    /// What the client would give the gateway, as far as that is known.
    pub environment: Environment,
    pub(super) source: ConfigFile,
    pub(super) survey: Survey,
}

pub struct Candidate {
    pub entry: Entry,
    /// Why it stays with its client, if it does.
    pub stays: Option<String>,
    config: Option<ServerConfig>,
    /// Globs for its tools that the client ran without asking.
    pub(super) allowed: Vec<String>,
}

impl Move {
    pub fn moving(&self) -> impl Iterator<Item = &Candidate> {
        self.servers.iter().filter(|server| server.stays.is_none())
    }

    /// What the gateway would run on.
    pub fn config(&self) -> Result<Config, Error> {
        let mut config = config_of(&self.draft()?, &self.environment)?;
        config.named_files = vec![self.place.file.clone()];
        Ok(config)
    }

    /// The variables that a moving server had from its client, and that the gateway will keep for
    /// the servers that name them.
    pub fn withheld_variables(&self) -> Result<BTreeSet<String>, Error> {
        let (config, mut withheld) = (self.config()?, BTreeSet::new());
        let passes_all =
            matches!(self.client, Client::ClaudeCode | Client::VsCode | Client::OpenCode);
        let local = config
            .servers
            .iter()
            .filter(|it| passes_all && matches!(it.transport, Ok(Transport::Stdio(_))));
        for server in local.filter(|it| self.moving().any(|moving| moving.entry.name == it.name)) {
            let passed = BTreeSet::from_iter(config.inherited_by(server).map(|(name, _)| name));
            let lost = self.environment.iter().filter(|(name, _)| !passed.contains(name));
            withheld.extend(lost.map(|(name, _)| name.to_string_lossy().into_owned()));
        }
        withheld.retain(|name| !name.starts_with("TOOLSCOUT_"));
        Ok(withheld)
    }

    pub fn hold_back(&mut self, server: &str, reason: String) {
        if let Some(candidate) = self.servers.iter_mut().find(|it| it.entry.name == server) {
            candidate.stays.get_or_insert(reason);
        }
    }

    /// Looks again at each server, now that its tools are known.
    pub fn review(&mut self, catalog: &Catalog) {
        for server in self.servers.iter_mut().filter(|server| server.stays.is_none()) {
            let own = catalog.entries().iter().filter(|it| it.server().name == server.entry.name);
            let tools = Vec::from_iter(own.map(|entry| entry.tool().as_ref()));
            let names = Vec::from_iter(tools.iter().map(|tool| tool.name().to_owned()));
            let reason =
                server.config.as_ref().and_then(|it| self.survey.reason_to_stay(it, &names));
            server.stays = reason.map(String::from);
            if self.client == Client::Codex {
                server.allowed =
                    codex_allows(&server.entry.definition, &tools, self.survey.never_asks);
            }
        }
    }

    /// Reads the entry as the gateway would, and alone, so that a broken one costs no other.
    pub(super) fn judge(&self, entry: Entry, obstacle: &Option<String>) -> Candidate {
        let mut candidate = Candidate { entry, stays: None, config: None, allowed: Vec::new() };
        let config = ConfigFile::of_bytes(&self.profile, None)
            .and_then(|empty| self.fill(empty, &self.source, [&candidate].into_iter()))
            .and_then(|profile| config_of(&profile, &self.environment));
        candidate.stays = match config.map(|mut config| config.servers.pop()) {
            _ if candidate.entry.gateway_configs().is_some() => {
                Some("it is a toolscout gateway".into())
            }
            Err(toolscout_config::Error::Invalid { problem, .. }) => Some(problem),
            Err(error) => Some(error.to_string()),
            Ok(config) => {
                candidate.config = config;
                let reason = candidate.config.as_ref().and_then(|it| self.reason_to_stay(it));
                reason.or(obstacle.clone())
            }
        };
        candidate
    }

    fn reason_to_stay(&self, server: &ServerConfig) -> Option<String> {
        let is_clients_key = |name: &String| {
            ["ANTHROPIC_", "CLAUDE_CODE_OAUTH", "AWS_"].iter().any(|start| name.starts_with(start))
        };
        Some(match (self.survey.reason_to_stay(server, &[]), &server.transport) {
            _ if server.disabled => "it is turned off".into(),
            (Some(reason), _) => reason.into(),
            (_, Err(problem)) => problem.clone(),
            _ if server.has_guessed_workspace => {
                "it depends on the folder that the editor has open".into()
            }
            (_, Ok(Transport::Remote(_)))
                if self.client == Client::ClaudeCode && server.reads.iter().any(is_clients_key) =>
            {
                "it would be sent a key that Claude Code keeps from remote servers".into()
            }
            _ => return None,
        })
    }
}
