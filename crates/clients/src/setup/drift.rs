//! How a client's protections have changed since its servers moved.

use std::collections::BTreeSet;

use toolscout_config::{ConfigFile, Permission};
use toolscout_search::names;

use super::profile::{config_of, rules_in};
use super::{Error, Move};
use crate::Client;

impl Move {
    /// The servers that an earlier run moved and that would stay today, each with the reason.
    pub fn exposed(&self) -> Result<Vec<(String, String)>, Error> {
        let config = config_of(&ConfigFile::open(&self.profile)?, &self.environment)?;
        let reasons = config.servers.iter().filter(|_| self.has_gateway).filter_map(|server| {
            Some((server.name.clone(), self.survey.protection_of(server)?.to_owned()))
        });
        Ok(reasons.collect())
    }

    /// The client's rules that restrict servers behind the gateway, and that the gateway lacks.
    pub fn missing_rules(&self) -> Result<BTreeSet<String>, Error> {
        // The gateway reads Claude Code's rules itself.
        if !self.has_gateway || self.client == Client::ClaudeCode {
            return Ok(BTreeSet::new());
        }
        let profile = ConfigFile::open(&self.profile)?;
        let missing = self.client_rules(&profile).into_iter().filter(|(permission, rule)| {
            *permission != Permission::Allow && rules_in(&profile, *permission).all(|it| it != rule)
        });
        Ok(missing.map(|(_, rule)| rule).collect())
    }

    /// The profile's `allow` rules that are spelled as Claude Code's are, and that it no longer has.
    pub fn withdrawn_rules(&self) -> Result<Vec<String>, Error> {
        if !self.has_gateway || self.client != Client::ClaudeCode {
            return Ok(Vec::new());
        }
        let profile = ConfigFile::open(&self.profile)?;
        let current = self.client_rules(&profile);
        let copied =
            rules_in(&profile, Permission::Allow).filter(|it| it.starts_with(names::CLIENT_PREFIX));
        let is_gone = |rule: &String| !current.contains(&(Permission::Allow, rule.clone()));
        Ok(copied.map(String::from).filter(is_gone).collect())
    }
}
