//! A tool, read once for all the rules.

use std::sync::Arc;

use serde_json::{Map, Value};
use toolscout_search::{Tool, terms, tidy};

const QUOTED_CHARS: usize = 70;

pub(crate) struct Subject {
    pub tool: Arc<Tool>,
    pub definition: Value,
    pub name_terms: Vec<String>,
}

/// A part of an input schema, and the argument that it describes, such as `filter.tags[]`.
pub(crate) struct Subschema<'a> {
    pub path: String,
    pub keywords: &'a Map<String, Value>,
}

impl Subject {
    pub fn new(tool: &Arc<Tool>) -> Result<Self, serde_json::Error> {
        let definition = serde_json::from_str(tool.definition().text())?;
        Ok(Self { tool: tool.clone(), definition, name_terms: terms(tool.name()) })
    }

    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// Without the title that stands in for it in search: a model is sent no title.
    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default().trim()
    }

    pub fn schema(&self) -> &Value {
        &self.definition["inputSchema"]
    }

    pub fn hint(&self, name: &str) -> Option<bool> {
        self.definition["annotations"][name].as_bool()
    }

    pub fn subschemas(&self) -> Vec<Subschema<'_>> {
        let mut found = Vec::new();
        collect(self.schema(), String::new(), &mut found);
        found
    }
}

fn collect<'a>(schema: &'a Value, path: String, found: &mut Vec<Subschema<'a>>) {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Array(each) => return each.iter().for_each(|one| collect(one, path.clone(), found)),
        _ => return,
    };
    found.push(Subschema { path: path.clone(), keywords });
    for (keyword, value) in keywords {
        match keyword.as_str() {
            "properties" | "$defs" | "definitions" => {
                for (name, inner) in value.as_object().into_iter().flatten() {
                    collect(inner, within(&path, name), found);
                }
            }
            "items" | "prefixItems" => collect(value, format!("{path}[]"), found),
            "anyOf" | "oneOf" | "allOf" | "additionalProperties" => {
                collect(value, path.clone(), found);
            }
            _ => {}
        }
    }
}

/// A path stays short, however long the names on the way to it.
pub(crate) fn within(path: &str, name: &str) -> String {
    let name = tidy::cut(name, QUOTED_CHARS);
    if path.is_empty() { name.into() } else { format!("{}.{name}", tidy::cut(path, QUOTED_CHARS)) }
}

/// The start of `text` between quotes, with what cannot be seen spelled out.
pub(crate) fn quoted(text: &str) -> String {
    let start = tidy::cut(text, QUOTED_CHARS);
    let line = start.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("\"{}{}\"", tidy::escaped(&line), if start.len() < text.len() { "…" } else { "" })
}
