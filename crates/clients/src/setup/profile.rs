//! A profile: the toolscout config that holds the servers of one place.

use std::collections::BTreeSet;

use serde_json::json;
use toolscout_config::{Config, ConfigFile, Environment, Error, Permission};

use super::{Candidate, Move};
use crate::Client;
use crate::place::strings;

const SETTINGS: &str = "toolscout";
const DEFAULT: [&str; 3] = [SETTINGS, "permissions", "default"];

/// Whether the gateway asks about, or refuses, each tool that no rule allows.
pub(super) fn asks(profile: &ConfigFile) -> bool {
    matches!(profile.get(&DEFAULT).as_str(), Some("ask" | "deny"))
}

pub(super) fn config_of(profile: &ConfigFile, environment: &Environment) -> Result<Config, Error> {
    Config::parse(&[(profile.path().into(), profile.text().into())], environment)
}

impl Move {
    /// `profile` with `servers` from the client's file in it, and with the rules about its servers.
    pub(super) fn fill<'a>(
        &self,
        mut profile: ConfigFile,
        source: &ConfigFile,
        servers: impl Iterator<Item = &'a Candidate>,
    ) -> Result<ConfigFile, Error> {
        let (key, is_new) = (self.client.servers_key(), profile.text().trim().is_empty());
        let mut rules = Vec::new();
        for Candidate { entry, allowed, .. } in servers {
            profile.copy(&[key, &entry.name], source, &self.place.key_of(&entry.name))?;
            let server = toolscout_search::names::cleaned(&entry.name);
            rules.extend(
                allowed.iter().map(|tool| (Permission::Allow, format!("{server}__{tool}"))),
            );
            // Once the server has moved, the window no longer has these switches.
            let off = self.survey.tools_switched_off(&entry.name);
            rules.extend(off.map(|tool| (Permission::Deny, format!("{server}__{tool}"))));
        }
        if is_new {
            let origin = self.place.file.to_string_lossy();
            profile.set(&[SETTINGS], &json!({"version": 1, "origin": origin}))?;
            if self.client.can_elicit() {
                profile.set(&[SETTINGS, "permissions"], &json!({"default": "ask"}))?;
            }
        }
        for server in profile.keys(&[key]) {
            rules.extend(self.survey.rules_for(&server));
        }
        for (permission, rule) in rules {
            profile.push(&[SETTINGS, "permissions", permission.name()], &rule)?;
        }
        Ok(profile)
    }

    /// The client's rules that restrict servers behind the gateway, and that the gateway lacks.
    pub fn missing_rules(&self) -> Result<BTreeSet<String>, Error> {
        let profile = ConfigFile::open(&self.profile)?;
        // The gateway reads Claude Code's rules itself.
        let mut servers = profile.keys(&[self.client.servers_key()]);
        servers.retain(|_| self.has_gateway && self.client != Client::ClaudeCode);
        let rules = servers.iter().flat_map(|server| self.survey.rules_for(server));
        let missing = rules.filter(|(permission, rule)| {
            let list = profile.get(&[SETTINGS, "permissions", permission.name()]);
            *permission != Permission::Allow && strings(list).all(|it| it != rule)
        });
        Ok(missing.map(|(_, rule)| rule).collect())
    }

    /// The profile as it would be, with the servers that are still to move.
    pub fn draft(&self) -> Result<ConfigFile, Error> {
        self.fill(ConfigFile::open(&self.profile)?, &self.source, self.moving())
    }
}
