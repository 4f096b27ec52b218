//! A request as the model reads it, whatever its dialect.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::interop::model::items;

pub const ASSISTANT: &str = "assistant";

#[derive(Clone, Debug, Hash, PartialEq)]
pub enum Part {
    /// Opens a message of this role.
    Turn(String),
    Text(String),
    Thinking {
        text: String,
        signature: String,
    },
    /// `arguments` is JSON, written afresh: a chat template does the same.
    Call {
        id: String,
        name: String,
        arguments: String,
    },
    Result {
        id: String,
        text: String,
    },
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Tool {
    pub name: String,
    definition: String,
}

impl Tool {
    pub fn read(definition: &Value, schema_key: &str) -> Result<Self> {
        let name = field(definition, "name")?;
        ensure!(definition.get("defer_loading").is_none(), "{name}: unknown field defer_loading");
        ensure!(definition[schema_key].is_object(), "{name}: {schema_key} is required");
        let mut definition = definition.clone();
        definition.as_object_mut().map(|fields| fields.remove("cache_control"));
        Ok(Self { name, definition: definition.to_string() })
    }
}

#[derive(Clone, Default)]
pub struct Prompt {
    pub tools: Vec<Tool>,
    pub parts: Vec<Part>,
}

impl Prompt {
    pub fn open(&mut self, role: &str) {
        self.parts.push(Part::Turn(role.into()));
    }

    pub fn add_texts(&mut self, content: &Value) -> Result<()> {
        self.parts.extend(texts(content)?.into_iter().map(Part::Text));
        Ok(())
    }

    pub fn add_result(&mut self, id: String, content: &Value) -> Result<()> {
        self.parts.push(Part::Result { id, text: texts(content)?.join("\n") });
        Ok(())
    }

    /// What thinking is signed with when it comes after this many parts.
    pub fn signature(&self, parts: usize) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.tools, &self.parts[..parts]).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    pub fn check_signatures(&self) -> Result<()> {
        for (at, part) in self.parts.iter().enumerate() {
            if let Part::Thinking { signature, .. } = part {
                let is_bound = *signature == self.signature(at);
                ensure!(is_bound, "the thinking at part {at} was signed for another prefix");
            }
        }
        Ok(())
    }

    /// Names are unique, and each call has one result before anything else is said.
    pub fn check_calls(&self) -> Result<()> {
        let names: BTreeSet<_> = self.tools.iter().map(|tool| &tool.name).collect();
        ensure!(names.len() == self.tools.len(), "two tools share a name");
        let (mut made, mut waiting, mut speaker) = (BTreeSet::new(), BTreeSet::new(), "");
        for part in &self.parts {
            let moves_on = match part {
                Part::Call { id, .. } => {
                    ensure!(made.insert(id) && waiting.insert(id), "two calls have the id {id}");
                    false
                }
                Part::Result { id, .. } => {
                    ensure!(waiting.remove(id), "no call waits for the result {id}");
                    false
                }
                Part::Turn(role) => {
                    speaker = role;
                    speaker == ASSISTANT
                }
                Part::Text(_) | Part::Thinking { .. } => speaker != ASSISTANT,
            };
            ensure!(!moves_on || waiting.is_empty(), "no result follows {waiting:?}");
        }
        ensure!(waiting.is_empty(), "no result follows {waiting:?}");
        Ok(())
    }

    pub fn check_extends(&self, earlier: &Self) -> Result<()> {
        ensure!(self.tools == earlier.tools, "the tools changed");
        for (at, was) in earlier.parts.iter().enumerate() {
            let is = self.parts.get(at);
            ensure!(is == Some(was), "part {at} was\n  {was:?}\nand is now\n  {is:?}");
        }
        Ok(())
    }
}

pub fn field(object: &Value, key: &str) -> Result<String> {
    Ok(object[key].as_str().with_context(|| format!("{key} must be a string in {object}"))?.into())
}

/// The arguments of a function call, which come as a string.
pub fn arguments(call: &Value) -> Result<String> {
    Ok(field(call, "arguments")?.parse::<Value>()?.to_string())
}

/// A string reads the same as one block of text.
fn texts(content: &Value) -> Result<Vec<String>> {
    if let Some(text) = content.as_str() {
        return Ok(Vec::from_iter((!text.is_empty()).then(|| text.into())));
    }
    let text = |block: &Value| match block["type"].as_str() {
        Some("text" | "input_text" | "output_text") => field(block, "text"),
        _ => bail!("unknown content block {}", block["type"]),
    };
    items(content).map(text).collect()
}

/// The two deltas that a stream sends a text in.
pub fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
