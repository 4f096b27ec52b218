//! A profile: the toolscout config that holds the servers of one place.

use serde_json::json;
use toolscout_config::{Config, ConfigFile, Environment, Error, Permission};

use super::{Candidate, Move};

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
            let list = match permission {
                Permission::Deny => "deny",
                Permission::Ask => "ask",
                Permission::Allow => "allow",
            };
            profile.push(&[SETTINGS, "permissions", list], &rule)?;
        }
        Ok(profile)
    }

    /// The profile as it would be, with the servers that are still to move.
    pub fn draft(&self) -> Result<ConfigFile, Error> {
        self.fill(ConfigFile::open(&self.profile)?, &self.source, self.moving())
    }
}
