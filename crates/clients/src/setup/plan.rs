//! Decides which servers move. Nothing here writes a file or starts a server.

use std::path::{Path, PathBuf};

use toolscout_config::{Config, ConfigFile, ServerConfig, Transport};
use toolscout_search::{Catalog, names};

use super::git::is_tracked;
use super::profile::config_of;
use super::record::Record;
use super::{Error, Setup, at, free_name};
use crate::survey::{Survey, codex_allows};
use crate::{Client, Entry, Place, Scope};

/// The servers of one place, on their way behind one gateway.
pub struct Move {
    pub client: Client,
    pub place: Place,
    /// Its name among the client's servers.
    pub gateway: String,
    pub profile: PathBuf,
    pub servers: Vec<Candidate>,
    /// Whether an earlier run has put the gateway there.
    pub has_gateway: bool,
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

impl Setup {
    /// A move for each of the client's places that holds servers.
    pub fn plan(&self, client: Client) -> Result<Vec<Move>, Error> {
        let record = Record::open(client, &self.folders)?;
        let mut places = Vec::new();
        for place in
            client.places(&self.machine).into_iter().filter(|it| it.scope != Scope::Managed)
        {
            let source = ConfigFile::open(&place.file)?;
            places.push((place.entries_in(&source), place, source));
        }
        let names = places.iter().flat_map(|(entries, ..)| entries).map(|it| it.name.clone());
        let mut names = Vec::from_iter(names);
        let mut profiles = Vec::from_iter(record.moves.iter().map(|moved| moved.profile.clone()));
        let mut moves = Vec::new();
        for (entries, place, source) in
            places.into_iter().filter(|(entries, ..)| !entries.is_empty())
        {
            let (gateway, profile) = match record.moves.iter().find(|moved| moved.place == place) {
                Some(moved) => (moved.gateway.clone(), moved.profile.clone()),
                None => (String::new(), self.new_profile(client, &place, &profiles)?),
            };
            let is_ours =
                |entry: &Entry| entry.gateway_configs().is_some_and(|it| it.contains(&profile));
            let (ours, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_ours);
            let wanted = match place.scope {
                _ if !gateway.is_empty() => gateway,
                Scope::User => "toolscout".into(),
                scope => format!("toolscout-{scope}"),
            };
            let gateway = match ours.first() {
                Some(entry) => entry.name.clone(),
                None => free_name(&wanted, |name| names.iter().any(|taken| taken == name)),
            };
            names.push(gateway.clone());
            profiles.push(profile.clone());
            let survey = Survey::of(client, &self.machine, &place, &gateway, self.trusts_project);
            let (servers, has_gateway) = (Vec::new(), !ours.is_empty());
            let mut it =
                Move { client, place, gateway, profile, servers, has_gateway, source, survey };
            let obstacle = self.obstacle(&it.place.file).or_else(|| self.obstacle(&it.profile));
            it.servers = others.into_iter().map(|entry| it.judge(self, entry, &obstacle)).collect();
            moves.push(it);
        }
        Ok(moves)
    }

    fn new_profile(
        &self,
        client: Client,
        place: &Place,
        taken: &[PathBuf],
    ) -> Result<PathBuf, Error> {
        let folder = self.folders.config_file.with_file_name("profiles");
        let folder = std::path::absolute(&folder).map_err(at(&folder))?;
        let project = self.machine.project.file_name().unwrap_or_default().to_string_lossy();
        let wanted = match place.scope {
            Scope::User => client.name().to_owned(),
            scope => format!("{}-{scope}-{}", client.name(), names::cleaned(&project)),
        };
        let extension = if client == Client::Codex { "toml" } else { "json" };
        let path = |name: &str| folder.join(format!("{name}.{extension}"));
        Ok(path(&free_name(&wanted, |name| path(name).exists() || taken.contains(&path(name)))))
    }

    /// Why `file` is not to be written.
    pub(super) fn obstacle(&self, file: &Path) -> Option<String> {
        let shown = self.machine.show(file);
        if file.metadata().is_ok_and(|it| it.permissions().readonly()) {
            return Some(format!("{shown} is read-only"));
        }
        (!self.edits_tracked && is_tracked(file, &self.machine.environment))
            .then(|| format!("git tracks {shown}; --include-tracked edits it anyway"))
    }
}

impl Move {
    pub fn moving(&self) -> impl Iterator<Item = &Candidate> {
        self.servers.iter().filter(|server| server.stays.is_none())
    }

    /// What the gateway would run on.
    pub fn config(&self, setup: &Setup) -> Result<Config, Error> {
        let mut config = config_of(&self.draft()?, &setup.machine.environment)?;
        config.named_files = vec![self.place.file.clone()];
        Ok(config)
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

    /// The servers that an earlier run moved and that would stay today, each with the reason.
    pub fn exposed(&self, setup: &Setup) -> Result<Vec<(String, String)>, Error> {
        let config = config_of(&ConfigFile::open(&self.profile)?, &setup.machine.environment)?;
        let reasons = config.servers.iter().filter(|_| self.has_gateway).filter_map(|server| {
            Some((server.name.clone(), self.survey.protection_of(server)?.to_owned()))
        });
        Ok(reasons.collect())
    }

    /// Reads the entry as the gateway would, and alone, so that a broken one costs no other.
    fn judge(&self, setup: &Setup, entry: Entry, obstacle: &Option<String>) -> Candidate {
        let mut candidate = Candidate { entry, stays: None, config: None, allowed: Vec::new() };
        let config = ConfigFile::of_bytes(&self.profile, None)
            .and_then(|empty| self.fill(empty, &self.source, [&candidate].into_iter()))
            .and_then(|profile| config_of(&profile, &setup.machine.environment));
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
