use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Raw, scan};

/// The members of a JSON object, in order and undecoded.
#[derive(Clone, Debug, Default)]
pub struct Object<'a> {
    members: Vec<(Cow<'a, str>, Raw<'a>)>,
}

impl<'a> Object<'a> {
    /// Checks all of `text`. For text that is known to be valid, [`trusted`](Self::trusted) is faster.
    pub fn parse(text: &'a str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(text)
    }

    pub(crate) fn split(valid: &'a str) -> Self {
        let (mut members, mut key) = (Vec::with_capacity(8), None);
        scan::split(valid, |piece| {
            match key.take() {
                None => key = Some(Raw::trusted(piece).as_str().unwrap_or_default()),
                Some(key) => members.push((key, Raw::trusted(piece))),
            }
            true
        });
        Self { members }
    }

    /// The members of text that was parsed or written before; none, if it is no object.
    pub fn trusted(text: &'a str) -> Self {
        Raw::trusted(text.trim_ascii_start()).as_object().unwrap_or_default()
    }

    /// Of repeated keys the last counts, as in JavaScript and Python.
    pub fn get(&self, key: &str) -> Option<Raw<'a>> {
        self.members.iter().rev().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    /// Like [`get`](Self::get), but takes `null` for absent.
    pub fn given(&self, key: &str) -> Option<Raw<'a>> {
        self.get(key).filter(|value| !value.is_null())
    }

    pub fn str(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_str()
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    pub fn object(&self, key: &str) -> Option<Object<'a>> {
        self.get(key)?.as_object()
    }

    pub fn array(&self, key: &str) -> Option<Vec<Raw<'a>>> {
        self.get(key)?.as_array()
    }

    /// The strings in the array at `key`.
    pub fn strings(&self, key: &str) -> Vec<Cow<'a, str>> {
        self.array(key).into_iter().flatten().filter_map(Raw::as_str).collect()
    }

    pub fn remove(&mut self, key: &str) -> Option<Raw<'a>> {
        let value = self.get(key)?;
        self.members.retain(|(name, _)| name != key);
        Some(value)
    }

    /// Removes `key` only if `read` understands its value.
    pub fn take<T>(&mut self, key: &str, read: impl FnOnce(Raw<'a>) -> Option<T>) -> Option<T> {
        let value = read(self.get(key)?)?;
        self.remove(key);
        Some(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Raw<'a>)> {
        self.members.iter().map(|(name, value)| (name.as_ref(), *value))
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push((Raw::from(key).as_str().unwrap_or_default(), value.into()));
        }
        Ok(Object { members })
    }
}
