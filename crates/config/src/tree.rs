//! JSON and TOML as one kind of tree, whose values know where they start.

use std::path::Path;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use crate::Error;

pub(crate) struct Tree {
    /// For a member of an object, where its key starts.
    pub start: usize,
    pub value: Value,
}

pub(crate) enum Value {
    Null,
    /// A number or a boolean, as it was written.
    Word(String),
    Text(String),
    List(Vec<Tree>),
    Object(Vec<(String, Tree)>),
}

/// JSON as editors allow it: with comments and trailing commas.
pub(crate) fn json_options() -> ParseOptions {
    // Two strings with no comma between them could be one argument or two.
    ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    }
}

pub(crate) fn is_toml(path: &Path, text: &str) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("json" | "jsonc") => false,
        Some("toml") => !text.trim_start().starts_with('{'),
        _ => text.trim_start().starts_with(|first| first != '{' && first != '/'),
    }
}

pub(crate) fn json_error(
    path: &Path,
    text: &str,
    error: &jsonc_parser::errors::ParseError,
) -> Error {
    let problem = error.kind().to_string().to_lowercase();
    let fix = match &problem {
        _ if problem.contains("escape") => r"write each \ in a path as \\",
        _ if problem.contains("comma") => "put a comma between the two values",
        _ => "check the quotes (straight ones), commas and brackets up to here",
    };
    Error::within(path, text, error.range().start, format!("invalid JSON: {problem}"), fix)
}

pub(crate) fn toml_error(path: &Path, text: &str, error: &toml_edit::TomlError) -> Error {
    let problem = error.message().trim().replace('\n', "; ");
    let fix = match problem.contains("escape") || problem.contains("unicode") {
        true => r"put a path with \ in 'single quotes'",
        false => "check the quotes (straight ones), commas and brackets up to here",
    };
    let at = error.span().map_or(0, |span| span.start);
    Error::within(path, text, at, format!("invalid TOML: {problem}"), fix)
}

impl Tree {
    /// `None` for a file with nothing in it.
    pub fn parse(path: &Path, text: &str) -> Result<Option<Self>, Error> {
        if is_toml(path, text) {
            let document =
                toml_edit::Document::parse(text).map_err(|error| toml_error(path, text, &error))?;
            return Ok((!document.is_empty()).then(|| Self::of_table(document.as_table(), 0)));
        }
        let readable = crate::surrogates::replaced(text);
        let parsed =
            jsonc_parser::parse_to_ast(&readable, &CollectOptions::default(), &json_options())
                .map_err(|error| json_error(path, text, &error))?;
        Ok(parsed.value.map(|value| Self::of_json(&value, value.start())))
    }

    fn of_json(value: &ast::Value<'_>, start: usize) -> Self {
        let value = match value {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::NumberLit(number) => Value::Word(number.value.into()),
            ast::Value::BooleanLit(flag) => Value::Word(flag.value.to_string()),
            ast::Value::StringLit(text) => Value::Text(text.value.to_string()),
            ast::Value::Array(list) => {
                Value::List(list.elements.iter().map(|it| Self::of_json(it, it.start())).collect())
            }
            ast::Value::Object(object) => {
                let members = object.properties.iter().map(|member| {
                    (member.name.as_str().into(), Self::of_json(&member.value, member.start()))
                });
                Value::Object(members.collect())
            }
        };
        Self { start, value }
    }

    pub fn of_table(table: &dyn toml_edit::TableLike, start: usize) -> Self {
        let members = table.iter().map(|(name, item)| {
            let start = table.key(name).and_then(|key| key.span()).map_or(start, |at| at.start);
            let list = |items| Self { start, value: Value::List(items) };
            let tree = match item {
                toml_edit::Item::None => Self { start, value: Value::Null },
                toml_edit::Item::Value(value) => Self::of_toml(value, start),
                toml_edit::Item::Table(table) => Self::of_table(table, start),
                toml_edit::Item::ArrayOfTables(tables) => {
                    list(tables.iter().map(|table| Self::of_table(table, start)).collect())
                }
            };
            (name.to_owned(), tree)
        });
        Self { start, value: Value::Object(members.collect()) }
    }

    fn of_toml(value: &toml_edit::Value, start: usize) -> Self {
        let value = match value {
            toml_edit::Value::String(text) => Value::Text(text.value().clone()),
            toml_edit::Value::Integer(number) => Value::Word(number.value().to_string()),
            toml_edit::Value::Float(number) => Value::Word(number.display_repr().replace('_', "")),
            toml_edit::Value::Boolean(flag) => Value::Word(flag.value().to_string()),
            toml_edit::Value::Datetime(time) => Value::Text(time.value().to_string()),
            toml_edit::Value::Array(list) => {
                Value::List(list.iter().map(|item| Self::of_toml(item, start)).collect())
            }
            toml_edit::Value::InlineTable(table) => return Self::of_table(table, start),
        };
        Self { start, value }
    }

    /// Of a repeated key the last counts, as it does for the clients.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Word(word) => word.parse().unwrap_or_else(|_| word.as_str().into()),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Object(members) => {
                members.iter().map(|(key, tree)| (key.clone(), tree.to_json())).collect()
            }
        }
    }
}
