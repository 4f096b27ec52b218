//! Works out how a client gets its servers back. Nothing here writes a file.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolscout_config::ConfigFile;

use super::profile::config_of;
use super::record::{Granted, Moved, Record};
use super::{Error, Setup, digest};
use crate::place::strings_within;
use crate::{Client, Place, Scope};

const OWN_SERVERS: &str = "mcpServers";
const WITHOUT_EDITS: &str =
    "as it was before setup: your edit may hold a key, and the file is not private";
const GONE: &str = "its folder is gone; if that has moved, run `toolscout setup --undo` there";
const NOT_PRIVATE: &str = "it may hold a key, and the client's file is not private";

/// Everything that `setup` has done to one client, in every project, ready to be taken back.
pub struct Undo {
    pub client: Client,
    pub returns: Vec<Return>,
    /// Each file with its servers back. Those that get servers come first.
    pub(super) files: Vec<ConfigFile>,
    pub(super) record: Record,
}

pub struct Return {
    pub place: Place,
    pub gateway: String,
    pub profile: PathBuf,
    /// The servers that return, each with the reason if that is without its edits.
    pub servers: Vec<(String, Option<&'static str>)>,
    /// The servers that only the profile will have, each with the reason.
    pub left: Vec<(String, &'static str)>,
    /// Whether the profile holds something that the client does not get back.
    pub keeps_profile: bool,
}

impl Setup {
    /// `None` if there is nothing to take back.
    pub fn undo(&self, client: Client) -> Result<Option<Undo>, Error> {
        let record = self.record(client)?;
        let (mut files, mut returns) = (Vec::new(), Vec::new());
        for moved in &record.moves {
            returns.push(self.give_back(
                client,
                &record,
                moved,
                open(&mut files, &moved.place.file)?,
            )?);
        }
        for granted in record.grants.iter().rev() {
            take_back(granted, open(&mut files, &granted.grant.file)?)?;
        }
        Ok((!returns.is_empty()).then_some(Undo { client, returns, files, record }))
    }

    fn give_back(
        &self,
        client: Client,
        record: &Record,
        moved: &Moved,
        file: &mut ConfigFile,
    ) -> Result<Return, Error> {
        let (Moved { place, .. }, key) = (moved, client.servers_key());
        let profile = ConfigFile::open(&moved.profile)?;
        let is_edited =
            profile.original().is_some_and(|it| Some(digest(it)) != moved.profile_digest);
        let mut it = Return {
            place: place.clone(),
            gateway: moved.gateway.clone(),
            profile: moved.profile.clone(),
            servers: Vec::new(),
            left: Vec::new(),
            keeps_profile: is_edited,
        };
        if !place.file.parent().is_some_and(Path::exists) {
            let left = profile.keys(&[key]).into_iter().map(|name| (name, GONE)).collect();
            return Ok(Return { keeps_profile: profile.original().is_some(), left, ..it });
        }
        for entry in place.entries_in(file) {
            if entry.serves(&moved.profile) {
                file.remove(&place.key_of(&entry.name))?;
            }
        }
        let backups = record.backups.iter().rev().filter(|backup| backup.file == place.file);
        let backups = Vec::from_iter(backups.filter_map(|backup| record.before(backup)));
        // An emptied profile must not cost the servers that the backups still have.
        let is_emptied = [key, "toolscout"].iter().all(|key| profile.get(&[key]).is_null());
        let names = if is_emptied { moved.servers.clone() } else { profile.keys(&[key]) };
        // `toolscout add` writes under this key, whatever the client.
        for name in profile.keys(&[OWN_SERVERS]).into_iter().filter(|_| key != OWN_SERVERS) {
            it.left.push((name, "it is not written as this client reads it"));
        }
        for name in names {
            let (keys, in_profile) = (place.key_of(&name), [key, &name]);
            let backup = backups.iter().find(|backup| !backup.get(&keys).is_null());
            let old = backup.map_or(&Value::Null, |backup| backup.get(&keys));
            let now = profile.get(&in_profile);
            if !file.get(&keys).is_null() {
                if !now.is_null() && file.get(&keys) != now {
                    it.left.push((name, "the client has another of that name"));
                }
                continue;
            }
            let reads_enabled = matches!(client, Client::Codex | Client::OpenCode);
            if now["disabled"] == true || (now["enabled"] == false && !reads_enabled) {
                it.left.push((name, "it is disabled, and the client would start it"));
                continue;
            }
            // No rule tells every key from other text, so all that is new counts as one.
            let would_leak = is_edited
                && is_shared(place)
                && match backups.is_empty() {
                    true => self.spells_a_secret(&profile, &name, now),
                    false => has_new_text(now, old),
                };
            match backup {
                _ if !now.is_null() && !would_leak => {
                    file.copy(&keys, &profile, &in_profile)?;
                    it.servers.push((name, None));
                }
                Some(backup) => {
                    file.copy(&keys, backup, &keys)?;
                    it.servers.push((name, would_leak.then_some(WITHOUT_EDITS)));
                }
                None => it.left.extend(would_leak.then_some((name, NOT_PRIVATE))),
            }
        }
        it.keeps_profile |= !it.left.is_empty();
        Ok(it)
    }

    fn spells_a_secret(&self, profile: &ConfigFile, name: &str, definition: &Value) -> bool {
        let Ok(config) = config_of(profile, &self.machine.environment) else { return true };
        let server = config.servers.iter().filter(|server| server.name == name);
        let (mut secrets, texts) =
            (server.flat_map(|server| server.secrets.values()), strings_within(definition));
        secrets.any(|secret| texts.iter().any(|text| text.contains(secret)))
    }
}

fn has_new_text(now: &Value, old: &Value) -> bool {
    let old = strings_within(old);
    strings_within(now).iter().any(|text| !old.contains(text))
}

fn take_back(Granted { grant, old_keys }: &Granted, file: &mut ConfigFile) -> Result<(), Error> {
    file.pull(&grant.keys, &grant.item)?;
    for keys in
        (old_keys.saturating_add(1)..=grant.keys.len()).rev().map(|count| &grant.keys[..count])
    {
        let value = file.get(keys);
        if value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(|it| it.is_empty())
        {
            file.remove(keys)?;
        }
    }
    Ok(())
}

fn open<'a>(files: &'a mut Vec<ConfigFile>, path: &Path) -> Result<&'a mut ConfigFile, Error> {
    let at = files.iter().position(|file| file.path() == path).unwrap_or(files.len());
    if at == files.len() {
        files.push(ConfigFile::open(path)?);
    }
    Ok(&mut files[at])
}

/// Whether others may read the place's file, or get it with the project.
fn is_shared(place: &Place) -> bool {
    #[cfg(unix)]
    if place.file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o044 != 0)
    {
        return true;
    }
    place.scope == Scope::Project
}
