//! What a survey has found.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toolscout_config::{Permission, ServerConfig};

use super::hold::{Hold, may_cover};
use crate::Client;

pub(crate) struct Survey {
    pub(super) client: Client,
    pub(super) holds: Vec<Hold>,
    pub(super) rules: Vec<Rule>,
    /// The tools that are switched off in the client's window, each after its server.
    pub(super) switched_off: Vec<(String, String)>,
    /// What the client must be told for the gateway to work as its servers did.
    pub grants: Vec<Grant>,
    /// Whether the client runs every tool without asking, and would refuse a question of ours.
    pub never_asks: bool,
    /// What the user's own settings add to the client's environment.
    pub variables: Vec<(String, String)>,
}

/// One of the client's rules, which spells tools as the client does.
pub(super) struct Rule {
    pub(super) permission: Permission,
    pub(super) glob: String,
}

/// An item for a list in one of the client's files.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Grant {
    pub file: PathBuf,
    pub keys: Vec<String>,
    pub item: String,
}

impl Survey {
    pub fn reason_to_stay(&self, server: &ServerConfig, tools: &[String]) -> Option<&str> {
        let hold = self.holds.iter().find(|hold| hold.servers.include(self.client, server, tools));
        hold.map(|hold| hold.reason.as_str())
    }

    /// The same for a server that has moved already.
    pub fn protection_of(&self, server: &ServerConfig) -> Option<&str> {
        let mut holds = self.holds.iter().filter(|hold| !hold.ends_with_move);
        holds
            .find(|hold| hold.servers.include(self.client, server, &[]))
            .map(|it| it.reason.as_str())
    }

    pub fn tools_switched_off(&self, server: &str) -> impl Iterator<Item = &str> {
        self.switched_off.iter().filter(move |it| it.0 == server).map(|it| it.1.as_str())
    }

    /// The rules about `server`, as toolscout spells them.
    pub fn rules_for(&self, server: &str) -> impl Iterator<Item = (Permission, String)> {
        let prefix = self.client.tool_prefix(server);
        self.rules.iter().filter_map(move |Rule { permission, glob }| {
            let glob = match self.client {
                Client::OpenCode => format!("{prefix}_{}", glob.strip_prefix(&prefix)?),
                _ => may_cover(glob, &prefix).then(|| glob.clone())?,
            };
            Some((*permission, glob))
        })
    }
}
