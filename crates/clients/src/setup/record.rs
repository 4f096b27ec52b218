//! What `setup` has done to one client: `setup/CLIENT.json` in the state folder, with the backups in
//! `setup/CLIENT/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolscout_config::{ConfigFile, Folders};
use toolscout_files::{Durability, read, remove, replace, swap};

use super::{Error, at, digest};
use crate::survey::Grant;
use crate::{Client, Place};

const VERSION: u64 = 1;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Record {
    version: u64,
    pub moves: Vec<Moved>,
    pub grants: Vec<Granted>,
    /// Oldest first.
    pub backups: Vec<Backup>,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    stored: Option<Vec<u8>>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Moved {
    pub place: Place,
    pub gateway: String,
    pub profile: PathBuf,
    /// Of the profile, for as long as only `setup` has written it.
    pub profile_digest: Option<String>,
    pub servers: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Granted {
    #[serde(flatten)]
    pub grant: Grant,
    /// How many of its keys were there before.
    pub old_keys: usize,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Backup {
    pub file: PathBuf,
    /// The name of the copy, or `None` if there was no file.
    pub copy: Option<String>,
    pub had_folder: bool,
    /// Of what was written in its place.
    pub digest: String,
}

impl Record {
    pub fn open(client: Client, folders: &Folders) -> Result<Self, Error> {
        let path = folders.state.join("setup").join(format!("{}.json", client.name()));
        let Some(bytes) = read(&path).map_err(at(&path))? else {
            return Ok(Self { version: VERSION, path, ..Self::default() });
        };
        let damaged = |reason| Error::Damaged { path: path.clone(), reason };
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if value["version"].as_u64() > Some(VERSION) {
            return Err(Error::Newer { path });
        }
        let record = Self::deserialize(value).map_err(damaged)?;
        Ok(Self { path, stored: Some(bytes), ..record })
    }

    /// Adds a gateway that was `found` in `project`. If it is known from another folder, that was
    /// the project's, and all that is noted of files there now holds for those here.
    pub fn adopt(&mut self, found: Moved, project: &Path) {
        let Some(known) = self.moves.iter_mut().find(|it| it.profile == found.profile) else {
            return self.moves.push(found);
        };
        let depth = found.place.file.ancestors().position(|it| it == project);
        let old = std::mem::replace(&mut known.place, found.place).file;
        let Some(old_project) = depth.and_then(|depth| old.ancestors().nth(depth)) else { return };
        let granted = self.grants.iter_mut().map(|it| &mut it.grant.file);
        for file in self.backups.iter_mut().map(|it| &mut it.file).chain(granted) {
            if let Ok(inside) = file.strip_prefix(old_project) {
                *file = project.join(inside);
            }
        }
    }

    pub fn backup_folder(&self) -> PathBuf {
        self.path.with_extension("")
    }

    /// Keeps `file` as it was read, and notes what it is about to become.
    pub fn back_up(&mut self, file: &ConfigFile) -> Result<(), Error> {
        let name = file.path().file_name().unwrap_or_default().to_string_lossy();
        let copy = format!("{}-{name}", self.backups.len() + 1);
        if let Some(bytes) = file.original() {
            let path = self.backup_folder().join(&copy);
            replace(&path, bytes, Durability::Lasting).map_err(at(&path))?;
        }
        self.backups.push(Backup {
            file: file.path().into(),
            copy: file.original().map(|_| copy),
            had_folder: file.path().parent().is_some_and(Path::exists),
            digest: digest(&file.bytes()),
        });
        Ok(())
    }

    /// The file as it was. `None` if its copy has been deleted or damaged.
    pub fn before(&self, backup: &Backup) -> Option<ConfigFile> {
        let bytes = backup.copy.as_ref().map(|copy| fs::read(self.backup_folder().join(copy)));
        ConfigFile::of_bytes(&backup.file, bytes.transpose().ok()?).ok()
    }

    /// Fails if another `setup` has written it meanwhile.
    pub fn save(&mut self) -> Result<(), Error> {
        let bytes = serde_json::to_vec_pretty(self).map_err(|it| at(&self.path)(it.into()))?;
        if !swap(&self.path, self.stored.as_deref(), &bytes).map_err(at(&self.path))? {
            return Err(toolscout_config::Error::Changed { path: self.path.clone() }.into());
        }
        self.stored = Some(bytes);
        Ok(())
    }

    /// The backups go too, since they hold keys.
    pub fn delete(self) -> Result<(), Error> {
        remove(&self.path).map_err(at(&self.path))?;
        let folder = self.backup_folder();
        if folder.exists() { fs::remove_dir_all(&folder).map_err(at(&folder)) } else { Ok(()) }
    }
}
