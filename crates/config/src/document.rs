//! A parsed config file, read value by value with errors that know their line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::Error;

pub(crate) struct Document<'a> {
    path: &'a Path,
    /// The same by whatever way the file was named.
    real_path: PathBuf,
    text: &'a str,
    root: Option<Value<'a>>,
}

impl<'a> Document<'a> {
    /// JSON as editors allow it: with comments and trailing commas.
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self, Error> {
        // Two strings with no comma between them could be one argument or two.
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_loose_object_property_names: false,
            allow_extended_string_escapes: false,
            ..ParseOptions::default()
        };
        let mut document =
            Self { path, real_path: path.canonicalize().unwrap_or(path.into()), text, root: None };
        match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
            Ok(parsed) => document.root = parsed.value,
            Err(error) => {
                let problem = error.kind().to_string().to_lowercase();
                let fix = match &problem {
                    _ if problem.contains("escape") => r"write each \ in a path as \\",
                    _ if problem.contains("comma") => "put a comma between the two values",
                    _ => "check the quotes (straight ones), commas and brackets up to here",
                };
                return Err(document.error(
                    error.range().start,
                    format!("invalid JSON: {problem}"),
                    fix,
                ));
            }
        }
        Ok(document)
    }

    /// `None` for a file with nothing in it.
    pub fn root(&self) -> Option<Node<'_>> {
        let value = self.root.as_ref()?;
        Some(Node { document: self, key: "the config", start: value.start(), value })
    }

    fn error(&self, at: usize, problem: String, fix: &str) -> Error {
        Error::at(self.path, &self.text[..self.text.floor_char_boundary(at)], problem, fix)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document<'a>,
    pub key: &'a str,
    start: usize,
    value: &'a Value<'a>,
}

impl<'a> Node<'a> {
    pub fn error(&self, problem: impl Into<String>, fix: &str) -> Error {
        self.document.error(self.start, problem.into(), fix)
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

    /// The members of an object, less those that are `null`.
    pub fn members(&self) -> Result<Vec<Node<'a>>, Error> {
        let object =
            self.value.as_object().ok_or_else(|| self.wrong_type("an object", "{ ... }"))?;
        let mut seen = HashSet::new();
        let mut members = Vec::new();
        for property in &object.properties {
            let (key, start, value) = (property.name.as_str(), property.start(), &property.value);
            let member = Node { key, start, value, ..*self };
            if !seen.insert(key) {
                return Err(
                    member.error(format!("{key:?} is given twice"), "merge the two into one")
                );
            }
            if value.as_null_keyword().is_none() {
                members.push(member);
            }
        }
        Ok(members)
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
        let string =
            self.value.as_string_lit().ok_or_else(|| self.wrong_type("a string", r#""text""#))?;
        Ok(&string.value)
    }

    /// A string, or a number or boolean as it was written: people leave ports and flags unquoted.
    pub fn scalar(&self) -> Result<&'a str, Error> {
        match self.value {
            Value::NumberLit(number) => Ok(number.value),
            Value::BooleanLit(flag) => Ok(if flag.value { "true" } else { "false" }),
            _ => self.string(),
        }
    }

    pub fn items(&self) -> Result<Vec<Node<'a>>, Error> {
        let array =
            self.value.as_array().ok_or_else(|| self.wrong_type("a list", r#"["a", "b"]"#))?;
        Ok(array
            .elements
            .iter()
            .map(|value| Node { start: value.start(), value, ..*self })
            .collect())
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
