//! Finds the places whose servers could move. Nothing here writes a file or starts a server.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use toolscout_config::ConfigFile;
use toolscout_search::names;

use super::git::is_tracked;
use super::record::{Moved, Record};
use super::{Error, Move, Setup, at};
use crate::survey::Survey;
use crate::{Client, Entry, Place, Scope};

impl Setup {
    /// A move for each of the client's places that holds servers.
    pub fn plan(&self, client: Client) -> Result<Vec<Move>, Error> {
        let record = self.record(client)?;
        let mut places = Vec::new();
        for place in client.places(&self.machine) {
            if place.scope != Scope::Managed {
                let source = ConfigFile::open(&place.file)?;
                places.push((place.entries_in(&source), place, source));
            }
        }
        places.retain(|(entries, ..)| !entries.is_empty());
        let names = places.iter().flat_map(|(entries, ..)| entries).map(|it| it.name.clone());
        let mut names = Vec::from_iter(names);
        let mut profiles = Vec::from_iter(record.moves.iter().map(|moved| moved.profile.clone()));
        let mut moves = Vec::new();
        for (entries, place, source) in places {
            let (profile, kept_profile) = match record.moves.iter().find(|it| it.place == place) {
                Some(moved) => (moved.profile.clone(), None),
                None => self.new_profile(client, &place, &profiles)?,
            };
            let (ours, others): (Vec<_>, _) =
                entries.into_iter().partition(|it| it.serves(&profile));
            let free =
                |wanted: &str| numbered(wanted).find(|it| !names.contains(it)).unwrap_or_default();
            let gateway = match (ours.first(), place.scope) {
                (Some(entry), _) => entry.name.clone(),
                (None, Scope::User) => free("toolscout"),
                (None, scope) => free(&format!("toolscout-{scope}")),
            };
            names.push(gateway.clone());
            profiles.push(profile.clone());
            let survey = Survey::of(client, &self.machine, &place, &gateway, self.trusts_project);
            let added = survey.variables.iter().map(|it| (OsStr::new(&it.0), OsStr::new(&it.1)));
            let environment = self.machine.environment.iter().chain(added).collect();
            let obstacle = self.obstacle(&place.file).or_else(|| self.obstacle(&profile));
            let (servers, has_gateway) = (Vec::new(), !ours.is_empty());
            let mut it = Move {
                client,
                place,
                gateway,
                profile,
                kept_profile,
                servers,
                has_gateway,
                environment,
                source,
                survey,
            };
            it.servers = others.into_iter().map(|entry| it.judge(entry, &obstacle)).collect();
            moves.push(it);
        }
        Ok(moves)
    }

    /// The record, with the gateways that it lacks because it was lost or is on another machine,
    /// or because their project has been renamed.
    pub(super) fn record(&self, client: Client) -> Result<Record, Error> {
        let (mut record, folder) = (Record::open(client, &self.folders)?, self.profiles()?);
        for place in client.places(&self.machine) {
            let is_its_profile = |profile: &PathBuf| {
                let fits = |origin: PathBuf| {
                    origin == place.file || (place.scope == Scope::Project && !origin.exists())
                };
                profile.parent() == Some(&folder)
                    && open_with_origin(profile).is_some_and(|it| fits(it.1))
            };
            let moved = |entry: Entry| {
                let profile = entry.gateway_configs()?.into_iter().find(is_its_profile)?;
                let (place, servers) = (place.clone(), Vec::new());
                Some(Moved { place, gateway: entry.name, profile, profile_digest: None, servers })
            };
            if record.moves.iter().all(|moved| moved.place != place)
                && let Some(found) = place.entries().unwrap_or_default().into_iter().find_map(moved)
            {
                record.adopt(found, &self.machine.project);
            }
        }
        Ok(record)
    }

    fn profiles(&self) -> Result<PathBuf, Error> {
        let folder = self.folders.config_file.with_file_name("profiles");
        std::path::absolute(&folder).map_err(at(&folder))
    }

    /// A free path, and the last profile of this place that `--undo` has kept.
    fn new_profile(
        &self,
        client: Client,
        place: &Place,
        taken: &[PathBuf],
    ) -> Result<(PathBuf, Option<ConfigFile>), Error> {
        let folder = self.profiles()?;
        let project = self.machine.project.file_name().unwrap_or_default().to_string_lossy();
        let wanted = match place.scope {
            Scope::User => client.name().to_owned(),
            scope => format!("{}-{scope}-{}", client.name(), names::cleaned(&project)),
        };
        let extension = if client == Client::Codex { "toml" } else { "json" };
        let path = |name: &str| folder.join(format!("{name}.{extension}"));
        let is_used = |path: &PathBuf| path.exists() || taken.contains(path);
        let paths = || numbered(&wanted).map(|name| path(&name));
        let kept = paths().take_while(is_used).filter(|it| !taken.contains(it));
        let kept = kept.filter_map(|it| open_with_origin(&it)).filter(|it| it.1 == place.file);
        let kept = kept.last().map(|it| it.0);
        Ok((paths().find(|it| !is_used(it)).unwrap_or_default(), kept))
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

/// `name`, `name-2`, `name-3` and so on.
fn numbered(name: &str) -> impl Iterator<Item = String> {
    [name.to_owned()].into_iter().chain((2..).map(move |n| format!("{name}-{n}")))
}

/// A profile, and the file that its servers came from.
fn open_with_origin(profile: &Path) -> Option<(ConfigFile, PathBuf)> {
    let profile = ConfigFile::open(profile).ok()?;
    let origin = profile.get(&["toolscout", "origin"]).as_str()?.into();
    Some((profile, origin))
}
