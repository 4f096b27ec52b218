//! A client's servers that a run in this folder does not come across.

use std::path::PathBuf;

use toolscout_config::ConfigFile;

use super::{Error, Setup};
use crate::files::claude_state_file;
use crate::{Client, Scope};

impl Setup {
    /// The other projects that have local servers, which is where `claude mcp add` puts them.
    pub fn other_projects(&self, client: Client) -> Result<Vec<PathBuf>, Error> {
        if client != Client::ClaudeCode {
            return Ok(Vec::new());
        }
        let state = ConfigFile::open(&claude_state_file(&self.machine))?;
        let has_servers = |project: &PathBuf| {
            let places = client.places_in(&self.machine, project).into_iter();
            let local = places.filter(|it| it.scope == Scope::Local);
            // Most projects have none, and listing entries parses the file again.
            let filled =
                local.filter(|it| state.get(&it.keys).as_object().is_some_and(|it| !it.is_empty()));
            filled.flat_map(|it| it.entries_in(&state)).any(|it| it.gateway_configs().is_none())
        };
        let projects = state.keys(&["projects"]).into_iter().map(PathBuf::from);
        Ok(projects
            .filter(|it| *it != self.machine.project && it.is_dir() && has_servers(it))
            .collect())
    }

    /// The profiles whose gateway has been taken out of the client.
    pub fn unserved_profiles(&self, client: Client) -> Result<Vec<PathBuf>, Error> {
        let mut moves = self.record(client)?.moves;
        moves.retain(|moved| {
            moved.profile.exists()
                && moved
                    .place
                    .entries()
                    .is_ok_and(|all| !all.iter().any(|it| it.serves(&moved.profile)))
        });
        Ok(moves.into_iter().map(|moved| moved.profile).collect())
    }
}
