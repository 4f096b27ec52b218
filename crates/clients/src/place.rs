use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolscout_config::{ConfigFile, Error, gateway_configs};

/// Whom a file speaks for. Later ones win.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    /// Everyone who works on the project.
    Project,
    /// The user, in one project.
    Local,
    /// An administrator, for the whole machine.
    Managed,
}

/// An object of servers in one of a client's files. Neither need exist.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Place {
    pub scope: Scope,
    pub file: PathBuf,
    pub keys: Vec<String>,
}

/// A server as its client's file has it.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub name: String,
    pub definition: Value,
}

impl Place {
    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        Ok(self.entries_in(&ConfigFile::open(&self.file)?))
    }

    pub(crate) fn entries_in(&self, file: &ConfigFile) -> Vec<Entry> {
        let mut entries = Vec::<Entry>::new();
        for name in file.keys(&self.keys) {
            let definition = file.get(&self.key_of(&name)).clone();
            if definition.is_object() && entries.iter().all(|entry| entry.name != name) {
                entries.push(Entry { name, definition });
            }
        }
        entries
    }

    pub(crate) fn key_of<'a>(&'a self, server: &'a str) -> Vec<&'a str> {
        self.keys.iter().map(String::as_str).chain([server]).collect()
    }
}

impl Entry {
    /// Its command and arguments, unexpanded.
    pub fn command_line(&self) -> Vec<&str> {
        let command = &self.definition["command"];
        command
            .as_str()
            .into_iter()
            .chain(strings(command))
            .chain(strings(&self.definition["args"]))
            .collect()
    }

    pub(crate) fn serves(&self, config: &Path) -> bool {
        self.gateway_configs().is_some_and(|named| named.iter().any(|it| it == config))
    }

    /// If this is a toolscout gateway, the config files that it names.
    pub fn gateway_configs(&self) -> Option<Vec<PathBuf>> {
        gateway_configs(&self.command_line())
    }
}

/// The strings in a list. Anything else has none.
pub(crate) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Every string in a value, however deep.
pub(crate) fn strings_within(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings_within).collect(),
        Value::Object(members) => members.values().flat_map(strings_within).collect(),
        _ => Vec::from_iter(value.as_str()),
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Managed => "managed",
        })
    }
}
