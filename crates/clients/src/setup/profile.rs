//! A profile: the toolscout config that holds the servers of one place.

use serde_json::json;
use toolscout_config::{Config, ConfigFile, Environment, Error, Permission};

use super::{Candidate, Move};
use crate::place::strings;

const SETTINGS: &str = "toolscout";
const DEFAULT: [&str; 3] = [SETTINGS, "permissions", "default"];

/// Whether the gateway asks about, or refuses, each tool that no rule allows.
pub(super) fn asks(profile: &ConfigFile) -> bool {
    matches!(profile.get(&DEFAULT).as_str(), Some("ask" | "deny"))
}

pub(super) fn rules_in(profile: &ConfigFile, permission: Permission) -> impl Iterator<Item = &str> {
    strings(profile.get(&[SETTINGS, "permissions", permission.name()]))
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
        let origin = self.place.file.to_string_lossy();
        if is_new {
            profile.set(&[SETTINGS], &json!({"version": 1, "origin": origin}))?;
            if self.client.can_elicit() {
                profile.set(&[SETTINGS, "permissions"], &json!({"default": "ask"}))?;
            }
        }
        // Its project may have been renamed.
        profile.set(&[SETTINGS, "origin"], &json!(origin))?;
        for permission in [Permission::Deny, Permission::Ask] {
            let kept = self.kept_profile.iter().flat_map(|it| rules_in(it, permission));
            rules.extend(kept.map(|rule| (permission, rule.to_owned())));
        }
        rules.extend(self.client_rules(&profile));
        for (permission, rule) in rules {
            profile.push(&[SETTINGS, "permissions", permission.name()], &rule)?;
        }
        Ok(profile)
    }

    /// The client's rules about the servers of `profile`.
    pub(super) fn client_rules(&self, profile: &ConfigFile) -> Vec<(Permission, String)> {
        let servers = profile.keys(&[self.client.servers_key()]);
        servers.iter().flat_map(|server| self.survey.rules_for(server)).collect()
    }

    /// The profile as it would be, with the servers that are still to move.
    pub fn draft(&self) -> Result<ConfigFile, Error> {
        self.fill(ConfigFile::open(&self.profile)?, &self.source, self.moving())
    }
}
