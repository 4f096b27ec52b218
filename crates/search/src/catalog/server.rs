use std::sync::Arc;

use foldhash::{HashSet, HashSetExt};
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
        let parsed: Vec<_> =
            definitions.into_iter().map(|one| Tool::parse(one).map(Arc::new)).collect();
        let mut seen = HashSet::with_capacity(parsed.len());
        let is_first: Vec<_> = parsed
            .iter()
            .map(|tool| tool.as_ref().is_ok_and(|it| seen.insert(it.name())))
            .collect();
        let mut tools = Vec::with_capacity(seen.len());
        for (tool, is_first) in parsed.into_iter().zip(is_first) {
            match tool {
                Ok(tool) if is_first => tools.push(tool),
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
