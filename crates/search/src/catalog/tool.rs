use std::borrow::Cow;
use std::ops::Range;

use toolscout_json::{Object, ObjectWriter, Raw, nests_deeper_than};

const ALWAYS_LOAD: &str = "anthropic/alwaysLoad";
const SEARCH_HINT: &str = "anthropic/searchHint";
const REQUIRES_INTERACTION: &str = "anthropic/requiresUserInteraction";
const MAX_RESULT_SIZE: &str = "anthropic/maxResultSizeChars";

/// Clients refuse a whole list over one definition that nests deeper than their parser allows.
const MAX_NESTING: usize = 120;

/// One MCP tool: its definition as the server wrote it, and the parts that toolscout reads.
#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    /// The definition, then those of its strings that had to be decoded. The rest point in here.
    text: Box<str>,
    definition_length: usize,
    /// Empty if it has no `inputSchema`.
    schema: Range<usize>,
    name: Range<usize>,
    title: Range<usize>,
    description: Range<usize>,
    search_hint: Range<usize>,
    always_load: Option<bool>,
    max_result_chars: Option<u64>,
    read_only: bool,
    requires_interaction: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("tool {tool} is skipped: {reason}")]
pub struct MalformedTool {
    tool: String,
    reason: &'static str,
}

impl MalformedTool {
    /// For a caller that refuses the tool, instead of going on without it.
    pub fn refusal(&self) -> String {
        format!("tool {} is invalid: {}", self.tool, self.reason)
    }

    pub(super) fn new(tool: &str, reason: &'static str) -> Self {
        Self { tool: format!("{:?}", crate::text::tidy::cut(tool, 80)), reason }
    }
}

impl Tool {
    /// Reads an MCP tool object. Only `name` must be there.
    pub fn parse(definition: Raw<'_>) -> Result<Self, MalformedTool> {
        let text = definition.text();
        let object =
            definition.as_object().ok_or_else(|| MalformedTool::new(text, "it is no object"))?;
        let name = object
            .str("name")
            .filter(|name| !name.is_empty())
            .ok_or_else(|| MalformedTool::new(text, "it has no name"))?;
        let schema = object.given("inputSchema");
        if schema.is_some_and(|schema| !schema.is_object()) {
            return Err(MalformedTool::new(&name, "its inputSchema is no object"));
        }
        if object.given("description").is_some_and(|description| !description.is_string()) {
            return Err(MalformedTool::new(&name, "its description is no string"));
        }
        if nests_deeper_than(text, MAX_NESTING) {
            return Err(MalformedTool::new(&name, "its JSON nesting is too deep for clients"));
        }
        let annotations = object.object("annotations").unwrap_or_default();
        let meta = object.object("_meta").unwrap_or_default();
        let title = object.str("title").or(annotations.str("title")).unwrap_or_default();
        let description = object.str("description").filter(|text| !text.trim_start().is_empty());
        let mut decoded = String::new();
        let mut place = |part: Cow<'_, str>| {
            let start = match &part {
                Cow::Borrowed("") => 0,
                Cow::Borrowed(part) => part.as_ptr().addr() - text.as_ptr().addr(),
                Cow::Owned(part) => {
                    decoded.push_str(part);
                    text.len() + decoded.len() - part.len()
                }
            };
            start..start + part.len()
        };
        let title = place(title);
        Ok(Self {
            schema: place(schema.map_or("", Raw::text).into()),
            name: place(name),
            description: description.map_or(title.clone(), &mut place),
            title,
            search_hint: place(meta.str(SEARCH_HINT).unwrap_or_default()),
            text: [text, &decoded].concat().into(),
            definition_length: text.len(),
            requires_interaction: meta.bool(REQUIRES_INTERACTION) == Some(true),
            always_load: meta.bool(ALWAYS_LOAD),
            max_result_chars: meta.get(MAX_RESULT_SIZE).and_then(Raw::as_u64),
            read_only: annotations.bool("readOnlyHint") == Some(true)
                && annotations.bool("openWorldHint") != Some(true),
        })
    }

    pub fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    pub fn title(&self) -> &str {
        &self.text[self.title.clone()]
    }

    /// The description, or the title where there is none.
    pub fn description(&self) -> &str {
        &self.text[self.description.clone()]
    }

    pub fn definition(&self) -> Raw<'_> {
        Raw::trusted(&self.text[..self.definition_length])
    }

    pub fn schema(&self) -> Raw<'_> {
        match &self.text[self.schema.clone()] {
            "" => Raw::EMPTY_OBJECT,
            schema => Raw::trusted(schema),
        }
    }

    pub fn search_hint(&self) -> &str {
        &self.text[self.search_hint.clone()]
    }

    pub fn always_load(&self) -> Option<bool> {
        self.always_load
    }

    pub fn max_result_chars(&self) -> Option<u64> {
        self.max_result_chars
    }

    /// Whether its server marks it read-only without `openWorldHint: true`.
    pub fn claims_read_only(&self) -> bool {
        self.read_only
    }

    /// Whether its server wants the user asked about every call.
    pub fn requires_interaction(&self) -> bool {
        self.requires_interaction
    }

    /// The required arguments that `arguments` lacks.
    pub fn missing_arguments(&self, arguments: &Object<'_>) -> Vec<String> {
        let required = self.schema().as_object().unwrap_or_default().strings("required");
        required.into_iter().filter(|name| arguments.get(name).is_none()).map(Into::into).collect()
    }

    /// The `_meta` that keeps a tool out of the client's own search, on top of `meta`.
    pub fn pinned_meta(meta: &Object<'_>, max_result_chars: Option<u64>) -> String {
        ObjectWriter::new()
            .members(meta, &[ALWAYS_LOAD])
            .raw(ALWAYS_LOAD, "true")
            .optional(MAX_RESULT_SIZE, max_result_chars.map(|chars| chars.to_string()))
            .finish()
    }
}
