//! Edits of JSON and TOML files that leave all else as it was: comments, order and encoding.

mod json;
mod toml;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Error;
use crate::surrogates::{masked, unmasked};
use crate::text::{decode, encode_like};
use crate::tree::{self, Tree, is_toml};

/// A file as it was read, with the edits made since. `keys` lead to a value through objects, which
/// are made as needed.
#[derive(Clone)]
pub struct ConfigFile {
    path: PathBuf,
    /// `None` if there was no such file.
    original: Option<Vec<u8>>,
    text: String,
    is_toml: bool,
    value: Value,
}

impl ConfigFile {
    /// A missing file is an empty one.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let bytes = toolscout_files::read(path);
        Self::of_bytes(path, bytes.map_err(|reason| Error::Read { path: path.into(), reason })?)
    }

    pub fn of_bytes(path: &Path, original: Option<Vec<u8>>) -> Result<Self, Error> {
        let text = decode(path, original.as_deref().unwrap_or_default())?;
        let (is_toml, value) = (is_toml(path, &text), value_of(path, &text)?);
        Ok(Self { path: path.into(), original, text, is_toml, value })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn original(&self) -> Option<&[u8]> {
        self.original.as_deref()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What [`save`](Self::save) would write.
    pub fn bytes(&self) -> Vec<u8> {
        encode_like(self.original().unwrap_or_default(), &self.text)
    }

    pub fn is_edited(&self) -> bool {
        self.bytes() != self.original().unwrap_or_default()
    }

    /// `Null` where there is nothing.
    pub fn get(&self, keys: &[impl AsRef<str>]) -> &Value {
        keys.iter().fold(&self.value, |value, key| &value[key.as_ref()])
    }

    pub fn root(&self) -> &Value {
        &self.value
    }

    /// The keys of an object, in the order of the file.
    pub fn keys(&self, keys: &[impl AsRef<str>]) -> Vec<String> {
        let members = |tree: Tree| match tree.value {
            tree::Value::Object(members) => members,
            _ => Vec::new(),
        };
        let root = Tree::parse(&self.path, &self.text).ok().flatten();
        let object = keys.iter().fold(root, |tree, key| {
            members(tree?).into_iter().rfind(|(name, _)| name == key.as_ref()).map(|it| it.1)
        });
        object.into_iter().flat_map(members).map(|(name, _)| name).collect()
    }

    pub fn set(&mut self, keys: &[impl AsRef<str>], value: &Value) -> Result<(), Error> {
        if self.get(keys) == value {
            return Ok(());
        }
        let set = if self.is_toml { toml::set } else { json::set };
        self.edit(keys, |text, parents, key| set(text, parents, key, value))
    }

    /// Comments inside the value go with it. Those around it stay.
    pub fn remove(&mut self, keys: &[impl AsRef<str>]) -> Result<(), Error> {
        self.edit(keys, if self.is_toml { toml::remove } else { json::remove })
    }

    /// Sets a value to one of another file, spelled and commented as it is there.
    pub fn copy(
        &mut self,
        keys: &[impl AsRef<str>],
        from: &Self,
        from_keys: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        if self.is_toml != from.is_toml || self.get(keys) == from.get(from_keys) {
            return self.set(keys, from.get(from_keys));
        }
        let copy = if self.is_toml { toml::copy } else { json::copy };
        let (source, from_keys) = (masked(&from.text).replace("\r\n", "\n"), words(from_keys));
        self.edit(keys, |text, parents, key| copy(text, parents, key, &source, &from_keys))
    }

    /// Adds `item` to a list that lacks it.
    pub fn push(&mut self, keys: &[impl AsRef<str>], item: &str) -> Result<(), Error> {
        let push = if self.is_toml { toml::push } else { json::push };
        match self.get(keys) {
            Value::Null => self.set(keys, &[item].into()),
            Value::Array(items) if items.iter().any(|it| it == item) => Ok(()),
            _ => self.edit(keys, |text, parents, key| push(text, parents, key, item)),
        }
    }

    /// Takes `item` out of a list that has it.
    pub fn pull(&mut self, keys: &[impl AsRef<str>], item: &str) -> Result<(), Error> {
        let pull = if self.is_toml { toml::pull } else { json::pull };
        match self.get(keys).as_array().and_then(|items| items.iter().position(|it| it == item)) {
            Some(at) => self.edit(keys, |text, parents, key| pull(text, parents, key, at)),
            None => Ok(()),
        }
    }

    /// Replaces the file in one step, unless another program has written it since it was read.
    pub fn save(&mut self) -> Result<(), Error> {
        if !self.is_edited() {
            return Ok(());
        }
        let (path, bytes) = (self.path.clone(), self.bytes());
        match toolscout_files::swap(&path, self.original(), &bytes) {
            Ok(true) => self.original = Some(bytes),
            Ok(false) => return Err(Error::Changed { path }),
            Err(reason) => return Err(Error::Write { path, reason }),
        }
        Ok(())
    }

    /// `change` sees and writes plain line ends, and gives up on a value of the wrong kind.
    fn edit(
        &mut self,
        keys: &[impl AsRef<str>],
        change: impl FnOnce(&str, &[&str], &str) -> Option<String>,
    ) -> Result<(), Error> {
        let keys = words(keys);
        let is_crlf = self.text.split_inclusive('\n').next().is_some_and(|it| it.ends_with("\r\n"));
        let plain = if is_crlf { self.text.replace("\r\n", "\n") } else { self.text.clone() };
        let text =
            keys.split_last().and_then(|(key, parents)| change(&masked(&plain), parents, key));
        let text = text.as_deref().map(unmasked).ok_or_else(|| Error::Edit {
            path: self.path.clone(),
            problem: format!(
                "a key of {:?} is repeated, or has the wrong kind of value",
                keys.join(".")
            ),
        })?;
        self.value = value_of(&self.path, &text)?;
        self.text = if is_crlf { text.replace('\n', "\r\n") } else { text };
        Ok(())
    }
}

fn words(keys: &[impl AsRef<str>]) -> Vec<&str> {
    keys.iter().map(AsRef::as_ref).collect()
}

fn value_of(path: &Path, text: &str) -> Result<Value, Error> {
    Ok(Tree::parse(path, text)?.map_or_else(|| serde_json::Map::new().into(), |it| it.to_json()))
}

/// The members of an object, with what says how a server is reached first, as people write it.
fn in_reading_order(object: &serde_json::Map<String, Value>) -> Vec<(&String, &Value)> {
    const FIRST: [&str; 5] = ["version", "type", "command", "url", "args"];
    let mut members: Vec<_> = object.iter().filter(|(_, value)| !value.is_null()).collect();
    members.sort_by_key(|(key, _)| FIRST.iter().position(|it| it == key).unwrap_or(FIRST.len()));
    members
}
