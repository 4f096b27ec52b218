//! A parsed config file, read value by value with errors that know their line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Error;
use crate::tree::{Tree, Value};

pub(crate) struct Document<'a> {
    path: &'a Path,
    /// The same by whatever way the file was named.
    real_path: PathBuf,
    text: &'a str,
    root: Option<Tree>,
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self, Error> {
        let real_path = path.canonicalize().unwrap_or(path.into());
        Ok(Self { path, real_path, text, root: Tree::parse(path, text)? })
    }

    /// `None` for a file with nothing in it.
    pub fn root(&self) -> Option<Node<'_>> {
        Some(Node { document: self, key: "the config", tree: self.root.as_ref()? })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document<'a>,
    pub key: &'a str,
    tree: &'a Tree,
}

impl<'a> Node<'a> {
    pub fn error(&self, problem: impl Into<String>, fix: &str) -> Error {
        let Document { path, text, .. } = self.document;
        Error::within(path, text, self.tree.start, problem.into(), fix)
    }

    pub fn file(&self) -> &Path {
        &self.document.real_path
    }

    pub fn wrong_type(&self, expected: &str, example: &str) -> Error {
        self.error(
            format!("{:?} must be {expected}", self.key),
            &format!("write it like {example}"),
        )
    }

    pub fn is_object(&self) -> bool {
        matches!(self.tree.value, Value::Object(_))
    }

    /// The members of an object, less those that are `null`.
    pub fn members(&self) -> Result<Vec<Node<'a>>, Error> {
        self.members_where(|_| true)
    }

    /// The same for some keys alone. The others are a client's business, and may be repeated.
    pub fn members_where(&self, matters: impl Fn(&str) -> bool) -> Result<Vec<Node<'a>>, Error> {
        let Value::Object(object) = &self.tree.value else {
            return Err(self.wrong_type("an object", "{ ... }"));
        };
        let mut seen = HashSet::new();
        let mut members = Vec::new();
        for (key, tree) in object.iter().filter(|(key, _)| matters(key)) {
            let member = Node { key, tree, ..*self };
            if !seen.insert(key) {
                return Err(
                    member.error(format!("{key:?} is given twice"), "merge the two into one")
                );
            }
            if !matches!(tree.value, Value::Null) {
                members.push(member);
            }
        }
        Ok(members)
    }

    /// What lies behind `keys`, if they lead through objects.
    pub fn at(&self, keys: &[&str]) -> Result<Option<Node<'a>>, Error> {
        match keys.split_first() {
            None => Ok(Some(*self)),
            Some(_) if !self.is_object() => Ok(None),
            Some((first, rest)) => {
                self.members_where(|key| key == *first)?.pop().map_or(Ok(None), |it| it.at(rest))
            }
        }
    }

    pub fn has(&self, key: &str) -> bool {
        !matches!(self.at(&[key]), Ok(None))
    }

    /// The error for a key that is none of `known`.
    pub fn unknown(&self, known: &[&str]) -> Error {
        let fix = match closest(self.key, known) {
            Some(right) => format!("did you mean {right:?}?"),
            None => format!("use one of {}", known.join(", ")),
        };
        self.error(format!("unknown key {:?}", self.key), &fix)
    }

    pub fn string(&self) -> Result<&'a str, Error> {
        match &self.tree.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.wrong_type("a string", r#""text""#)),
        }
    }

    /// A string, or a number or boolean as it was written: people leave ports and flags unquoted.
    pub fn scalar(&self) -> Result<&'a str, Error> {
        match &self.tree.value {
            Value::Word(word) => Ok(word),
            _ => self.string(),
        }
    }

    pub fn items(&self) -> Result<Vec<Node<'a>>, Error> {
        match &self.tree.value {
            Value::List(items) => Ok(items.iter().map(|tree| Node { tree, ..*self }).collect()),
            _ => Err(self.wrong_type("a list", r#"["a", "b"]"#)),
        }
    }

    pub fn strings(&self) -> Result<Vec<&'a str>, Error> {
        self.items()?.iter().map(Node::string).collect()
    }

    pub fn bool(&self) -> Result<bool, Error> {
        self.parsed().ok_or_else(|| self.wrong_type("true or false", "true"))
    }

    pub fn count(&self) -> Result<usize, Error> {
        self.parsed()
            .filter(|&count| count > 0)
            .ok_or_else(|| self.wrong_type("a whole number above 0", "1000"))
    }

    /// Milliseconds, or a string with a unit.
    pub fn duration(&self) -> Result<Duration, Error> {
        self.parsed()
            .map(Duration::from_millis)
            .or_else(|| humantime::parse_duration(self.string().ok()?).ok())
            .ok_or_else(|| {
                self.wrong_type("a time in milliseconds, or with a unit", r#"90000 or "10m""#)
            })
    }

    pub fn seconds(&self) -> Result<Duration, Error> {
        self.parsed()
            .and_then(|seconds: f64| Duration::try_from_secs_f64(seconds.min(u32::MAX.into())).ok())
            .ok_or_else(|| self.wrong_type("a number of seconds", "60"))
    }

    fn parsed<T: std::str::FromStr>(&self) -> Option<T> {
        let text = self.scalar().ok()?;
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }
}

/// The one of `known` that `key` looks like a misspelling of.
pub(crate) fn closest<'k>(key: &str, known: &[&'k str]) -> Option<&'k str> {
    let plain = |key: &str| key.to_lowercase().replace(['_', '-'], "");
    let key = plain(key);
    let distances = known.iter().map(|&right| (strsim::osa_distance(&key, &plain(right)), right));
    distances
        .min()
        .filter(|(distance, right)| *distance <= 2.max(right.len() / 4))
        .map(|(_, right)| right)
}
