use std::sync::Arc;

use foldhash::HashSet;
use toolscout_json::Raw;

use super::{MalformedTool, Tool};

/// A named group of tools. The name is empty for tools that belong to no server.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Server {
    pub name: String,
    pub instructions: String,
    pub tools: Vec<Arc<Tool>>,
    /// Its tools keep their own names, unless two tools would share one.
    pub is_unprefixed: bool,
}

impl Server {
    /// Reads MCP tool objects. A malformed one costs only itself, and is handed to `skipped`.
    pub fn parse<'a>(
        name: &str,
        instructions: &str,
        definitions: impl IntoIterator<Item = Raw<'a>>,
        mut skipped: impl FnMut(MalformedTool),
    ) -> Self {
        let mut seen = HashSet::default();
        let mut tools = Vec::new();
        for definition in definitions {
            match Tool::parse(definition) {
                Ok(tool) if seen.insert(tool.name().to_owned()) => tools.push(Arc::new(tool)),
                Ok(tool) => skipped(MalformedTool::new(tool.name(), "an earlier one has its name")),
                Err(malformed) => skipped(malformed),
            }
        }
        Self {
            name: name.to_owned(),
            instructions: instructions.to_owned(),
            tools,
            is_unprefixed: false,
        }
    }
}
