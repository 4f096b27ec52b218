use serde_json::{Value, json};
use toolscout_json::{ObjectWriter, Raw};
use toolscout_search::Tool;

use crate::Error;

/// What a model is told of one tool, and what a search looks at.
///
/// ```
/// use serde_json::json;
/// use toolscout::{Definition, Index};
///
/// let mut index = Index::new();
/// index.add(
///     Definition::new("get_weather", "The forecast for a city")
///         .server("sky")
///         .input_schema(json!({"type": "object", "properties": {"city": {"type": "string"}}}))
///         .search_hint("rain umbrella")
///         .read_only(true),
/// )?;
/// assert_eq!(index.search("umbrella", 5)?.hits()[0].tool.name(), "sky__get_weather");
/// # Ok::<(), toolscout::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Definition {
    pub(crate) server: String,
    name: String,
    description: String,
    schema: String,
    search_hint: Option<String>,
    always_load: Option<bool>,
    is_read_only: bool,
}

impl Definition {
    /// A tool of no server that takes no arguments.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            server: String::new(),
            name: name.into(),
            description: description.into(),
            schema: r#"{"type":"object"}"#.into(),
            search_hint: None,
            always_load: None,
            is_read_only: false,
        }
    }

    /// Puts it in a group, and so names it `server__tool`.
    pub fn server(self, server: impl Into<String>) -> Self {
        Self { server: server.into(), ..self }
    }

    /// The JSON Schema of its arguments.
    pub fn input_schema(self, schema: Value) -> Self {
        Self { schema: schema.to_string(), ..self }
    }

    /// More words to find it by.
    pub fn search_hint(self, hint: impl Into<String>) -> Self {
        Self { search_hint: Some(hint.into()), ..self }
    }

    /// Whether a model has it from the start, without a search.
    pub fn always_load(self, always_load: bool) -> Self {
        Self { always_load: Some(always_load), ..self }
    }

    /// Whether it changes nothing.
    pub fn read_only(self, is_read_only: bool) -> Self {
        Self { is_read_only, ..self }
    }

    pub(crate) fn parse(&self) -> Result<Tool, Error> {
        let meta = ObjectWriter::new()
            .optional(
                "anthropic/searchHint",
                self.search_hint.as_deref().map(toolscout_json::quote),
            )
            .optional("anthropic/alwaysLoad", self.always_load.map(|it| it.to_string()));
        let annotations = self.is_read_only.then(|| json!({"readOnlyHint": true}).to_string());
        let tool = ObjectWriter::new()
            .string("name", &self.name)
            .string("description", &self.description)
            .raw("inputSchema", &self.schema)
            .optional("annotations", annotations)
            .optional("_meta", (!meta.is_empty()).then(|| meta.finish()));
        Tool::parse(Raw::trusted(&tool.finish())).map_err(|tool| Error::malformed(&tool))
    }
}
