//! What is pinned of a tool, in a form that harmless churn leaves as it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolscout_config::Secrets;
use toolscout_json::Raw;
use toolscout_search::Tool;

const PINNED: [&str; 5] = ["title", "description", "inputSchema", "annotations", "_meta"];

/// Lists whose order means nothing.
const SETS: [&str; 5] = ["required", "enum", "type", "anyOf", "oneOf"];

/// Each leaf of a definition, by its path.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub(super) struct Facts(BTreeMap<String, String>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub tool: String,
    /// Such as `description` or `inputSchema.properties.path.type`.
    pub field: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Facts {
    pub fn of(tool: &Tool, secrets: &Secrets) -> Self {
        let (mut facts, members) =
            (Self::default(), tool.definition().as_object().unwrap_or_default());
        for (key, value) in PINNED.into_iter().filter_map(|key| Some((key, members.given(key)?))) {
            let text = Raw::compact(value);
            facts.add(
                key.to_owned(),
                key,
                serde_json::from_str(&text).unwrap_or(Value::String(text)),
                secrets,
            );
        }
        // Servers keep version numbers and the like there; only the keys that we act on count.
        facts
            .0
            .retain(|path, _| !path.starts_with("_meta") || path.starts_with("_meta.anthropic/"));
        facts
    }

    fn add(&mut self, path: String, key: &str, value: Value, secrets: &Secrets) {
        let text = match value {
            _ if key == "$schema" => return,
            // An argument that takes anything is still an argument.
            Value::Object(members) if members.is_empty() && path.contains(".properties.") => {
                "{}".to_owned()
            }
            Value::Object(members) => {
                return members.into_iter().for_each(|(key, value)| {
                    self.add(format!("{path}.{key}"), &key, value, secrets)
                });
            }
            Value::Array(items) if SETS.contains(&key) => sorted(items.into_iter().map(|item| {
                let mut facts = Self::default();
                facts.add(String::new(), "", item, secrets);
                let leaves = facts.0.iter().map(|(path, text)| format!("{path} {text}"));
                format!("({})", leaves.collect::<Vec<_>>().join("; ").trim())
            })),
            // Some servers build a default from a set, in another order each time.
            Value::String(text) if key == "default" => {
                sorted(secrets.redact(&text).split(',').map(|part| part.trim().to_owned()))
            }
            Value::String(text) => {
                secrets.redact(&text).split_whitespace().collect::<Vec<_>>().join(" ")
            }
            other => other.to_string(),
        };
        if !text.is_empty() {
            self.0.insert(secrets.redact(&path), secrets.redact(&text));
        }
    }

    pub fn changes<'a>(&'a self, now: &'a Self, tool: &'a str) -> impl Iterator<Item = Change> {
        let fields = self.0.keys().chain(now.0.keys().filter(|field| !self.0.contains_key(*field)));
        fields.filter(|field| self.0.get(*field) != now.0.get(*field)).map(move |field| Change {
            tool: tool.to_owned(),
            field: field.clone(),
            before: self.0.get(field).cloned(),
            after: now.0.get(field).cloned(),
        })
    }
}

fn sorted(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items.join(", ")
}
