//! A tool as a request declares it, in no dialect.

use std::sync::Arc;

use foldhash::HashSet;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_search::{Tool, tidy};

use crate::{Style, Target};

const NO_ARGUMENTS: &str = r#"{"type":"object","properties":{}}"#;

/// A namespace or an MCP server.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: String,
    pub description: String,
}

#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub group: Option<Arc<Group>>,
    pub name: String,
    pub description: String,
    /// A JSON Schema, or nothing.
    pub schema: String,
    /// Inputs, each as JSON.
    pub examples: Vec<String>,
    pub style: Style,
    pub is_deferred: bool,
    /// Whether it entered in the course of the conversation, and so must not change its start.
    pub is_late: bool,
    /// As its dialect wrote it, or empty if it was made here.
    pub(crate) json: String,
}

impl Declared {
    pub fn function(name: &str, description: &str, schema: &str) -> Self {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            schema: schema.to_owned(),
            ..Self::default()
        }
    }

    /// The same tool, as one that a search has found in the course of the conversation.
    pub fn found(self) -> Self {
        Self { is_deferred: true, is_late: true, ..self }
    }

    /// Reads the members that all dialects share from `members`, which are in `definition`.
    pub(crate) fn read(definition: Raw<'_>, members: &Object<'_>, schema_key: &str) -> Self {
        Self {
            name: members.str("name").unwrap_or_default().into_owned(),
            description: members.str("description").unwrap_or_default().into_owned(),
            schema: members.given(schema_key).map(|schema| schema.to_string()).unwrap_or_default(),
            json: definition.to_string(),
            ..Self::default()
        }
    }

    /// The input of a provider's search tool, which takes its text as `input`.
    pub(crate) fn search_schema(input: &str) -> String {
        format!(
            r#"{{"type":"object","properties":{{"{input}":{{"type":"string"}},"limit":{{"type":"integer","default":5}}}},"required":["{input}"]}}"#
        )
    }

    pub(crate) fn target(&self) -> Target {
        let group = self.group.as_ref().map(|group| group.name.clone()).unwrap_or_default();
        Target { group, name: self.name.clone() }
    }

    /// Whether `targets` name it, or its whole group.
    pub(crate) fn is_among(&self, targets: &HashSet<&Target>) -> bool {
        let whole_group = || Target { name: String::new(), ..self.target() };
        !targets.is_empty()
            && (targets.contains(&self.target()) || targets.contains(&whole_group()))
    }

    pub(crate) fn members(&self) -> Object<'_> {
        Object::parse(&self.json).unwrap_or_default()
    }

    pub(crate) fn schema(&self) -> &str {
        if self.schema.is_empty() { NO_ARGUMENTS } else { &self.schema }
    }

    /// The tool as a catalog holds it, under `name`.
    pub(crate) fn as_tool(&self, name: &str) -> Result<Tool, toolscout_search::MalformedTool> {
        let definition = ObjectWriter::new()
            .string("name", name)
            .string("description", &self.description)
            .raw("inputSchema", self.schema());
        Tool::parse(Raw::trusted(&definition.finish()))
    }

    /// Lines that show its examples to a model, if it has any.
    pub(crate) fn examples_text(&self, name: &str) -> String {
        let line = |json: &String| {
            format!("Example input for {name}: {}\n", tidy::escaped(&Raw::trusted(json).compact()))
        };
        self.examples.iter().map(line).collect()
    }
}
