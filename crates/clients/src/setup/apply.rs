//! Carries out a move.

use std::path::PathBuf;

use toolscout_config::ConfigFile;
use toolscout_files::{Durability, replace};

use super::git::keep_out_of_git;
use super::profile::{asks, config_of};
use super::record::{Granted, Moved};
use super::{Error, Move, Setup, at, digest, gateway};

/// How often a file is read again when its client writes it at the same moment.
const ATTEMPTS: usize = 3;

/// The files as a move would leave them.
pub struct Change {
    pub profile: ConfigFile,
    /// The gateway's entry.
    pub entry: serde_json::Value,
    /// What is added to lists in the client's settings: the file, the list and the item.
    pub additions: Vec<(PathBuf, String, String)>,
    /// The additions that are left to the user, and why.
    pub omissions: Vec<String>,
    /// The servers that take the place of another definition in the profile.
    pub replacements: Vec<String>,
    /// The file that the servers leave comes last.
    files: Vec<ConfigFile>,
    grants: Vec<Granted>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        !self.profile.is_edited() && !self.files.iter().any(ConfigFile::is_edited)
    }
}

impl Move {
    /// From the files as they are now. `None` if there is to be no gateway, or none of our making.
    pub fn change(&self, setup: &Setup) -> Result<Option<Change>, Error> {
        if self.moving().next().is_none() && !self.has_gateway {
            return Ok(None);
        }
        let mut source = ConfigFile::open(&self.place.file)?;
        // What was shown, agreed to and tried must be what moves.
        let names = self.moving().map(|it| &it.entry.name).chain([&self.gateway]);
        let mut keys = names.map(|name| self.place.key_of(name));
        if keys.any(|keys| source.get(&keys) != self.source.get(&keys)) {
            return Err(toolscout_config::Error::Changed { path: self.place.file.clone() }.into());
        }
        let mut profile = ConfigFile::open(&self.profile)?;
        if !self.has_gateway {
            // A run that was cut short may have left these here.
            for server in self.servers.iter().filter(|it| it.stays.is_some()) {
                profile.remove(&[self.client.servers_key(), &server.entry.name])?;
            }
        }
        let replaced = self.moving().map(|it| &it.entry).filter(|entry| {
            let old = profile.get(&[self.client.servers_key(), &entry.name]);
            !old.is_null() && *old != entry.definition
        });
        let replacements = replaced.map(|entry| entry.name.clone()).collect();
        let profile = self.fill(profile, &source, self.moving())?;
        let config = config_of(&profile, &self.environment)?;
        let keys = self.place.key_of(&self.gateway);
        let entry = gateway::entry(setup, self.client, &profile, &config);
        let entry = gateway::refreshed(source.get(&keys), &entry);
        if setup.obstacle(&self.place.file).is_none() {
            source.set(&keys, &entry)?;
        }
        for server in self.moving() {
            source.remove(&self.place.key_of(&server.entry.name))?;
        }
        let (additions, omissions, grants) = Default::default();
        let mut change = Change {
            profile,
            entry,
            additions,
            omissions,
            replacements,
            files: vec![source],
            grants,
        };
        self.add_grants(setup, &mut change)?;
        Ok(Some(change))
    }

    fn add_grants(&self, setup: &Setup, change: &mut Change) -> Result<(), Error> {
        // The client may stop asking only where the gateway asks instead.
        let may_grant = asks(&change.profile) || !self.client.can_elicit();
        for grant in self.survey.grants.iter().filter(|_| may_grant && !self.has_gateway) {
            let list = grant.keys.join(".");
            let opened = ConfigFile::open(&grant.file).map_err(|error| error.to_string());
            let file = match setup.obstacle(&grant.file).map_or(opened, Err) {
                Ok(file) => file,
                Err(why) => {
                    change
                        .omissions
                        .push(format!("add {:?} to {list} yourself: {why}", grant.item));
                    continue;
                }
            };
            let at =
                change.files.iter().position(|it| it.path() == grant.file).unwrap_or_else(|| {
                    change.files.insert(0, file);
                    0
                });
            let file = &mut change.files[at];
            let exists = |count: &usize| !file.get(&grant.keys[..*count]).is_null();
            let (old_keys, old) =
                ((1..=grant.keys.len()).take_while(exists).count(), file.get(&grant.keys).clone());
            file.push(&grant.keys, &grant.item)?;
            if *file.get(&grant.keys) != old {
                change.additions.push((grant.file.clone(), list, grant.item.clone()));
                change.grants.push(Granted { grant: grant.clone(), old_keys });
            }
        }
        Ok(())
    }

    /// Returns the folder of the backups, if anything was written.
    pub fn apply(&self, setup: &Setup) -> Result<Option<PathBuf>, Error> {
        let mut attempts = 1..;
        loop {
            match self.try_to_apply(setup) {
                Err(Error::Config(toolscout_config::Error::Changed { .. }))
                    if attempts.next() < Some(ATTEMPTS) => {}
                outcome => return outcome,
            }
        }
    }

    fn try_to_apply(&self, setup: &Setup) -> Result<Option<PathBuf>, Error> {
        let mut record = setup.record(self.client)?;
        let Some(mut change) = self.change(setup)? else { return Ok(None) };
        setup.binary.install()?;
        if change.is_empty() {
            return Ok(None);
        }
        for private in [&self.profile, &record.backup_folder()] {
            keep_out_of_git(private).map_err(at(private))?;
        }
        let overwritten = Some(&change.profile).filter(|_| !change.replacements.is_empty());
        for file in change.files.iter().chain(overwritten).filter(|file| file.is_edited()) {
            record.back_up(file)?;
        }
        change.grants.retain(|new| record.grants.iter().all(|old| old.grant != new.grant));
        record.grants.append(&mut change.grants);
        let earlier = record.moves.extract_if(.., |moved| moved.place == self.place).last();
        let is_unedited = change.profile.original().is_none_or(|bytes| {
            earlier.as_ref().is_some_and(|it| it.profile_digest == Some(digest(bytes)))
        });
        let mut servers = earlier.map(|moved| moved.servers).unwrap_or_default();
        servers.retain(|name| self.servers.iter().all(|it| it.entry.name != *name));
        servers.extend(self.moving().map(|server| server.entry.name.clone()));
        let profile = change.profile.bytes();
        record.moves.push(Moved {
            place: self.place.clone(),
            gateway: self.gateway.clone(),
            profile: self.profile.clone(),
            profile_digest: is_unedited.then(|| digest(&profile)),
            servers,
        });
        record.save()?;
        // Whatever mode the profile had, it now holds keys.
        let target = self.profile.canonicalize().unwrap_or(self.profile.clone());
        replace(&target, &profile, Durability::Lasting).map_err(at(&target))?;
        change.files.iter_mut().try_for_each(ConfigFile::save)?;
        Ok(Some(record.backup_folder()))
    }
}
