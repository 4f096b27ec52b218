//! Queries files: one `{"query","relevant":[{"server","tool"}]}` a line, or an array of them.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toolscout_config::{plain_json, read_text};
use toolscout_search::{Catalog, Resolution, ToolId, names, unresolved};

pub struct Labelled {
    pub query: String,
    /// Empty for a need that no tool serves.
    pub relevant: Vec<ToolId>,
}

#[derive(Deserialize)]
struct Line {
    query: String,
    relevant: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    #[serde(default)]
    server: String,
    tool: String,
}

pub struct QueriesFile {
    name: String,
    /// Each with its line number.
    lines: Vec<(usize, Line)>,
}

impl QueriesFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = plain_json(&read_text(path)?.replace("\r\n", "\n").replace('\r', "\n"));
        let text = items_of(&text).unwrap_or(text);
        let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<Line>();
        let (mut lines, mut number, mut counted) = (Vec::new(), 1, 0);
        while let Some(line) = stream.next() {
            let line = line.with_context(|| {
                format!(r#"{name}: expected one {{"query": "…", "relevant": [{{"server": "…", "tool": "…"}}]}} a line"#)
            })?;
            number += text[counted..stream.byte_offset()].matches('\n').count();
            counted = stream.byte_offset();
            lines.push((number, line));
        }
        ensure!(!lines.is_empty(), "{name} has no queries");
        Ok(Self { name, lines })
    }

    /// A label that names no tool would count as a miss for ever, so it is an error.
    pub fn label(self, catalog: &Catalog) -> Result<Vec<Labelled>> {
        let labelled = self.lines.into_iter().map(|(number, line)| {
            let mut relevant = Vec::new();
            for Label { server, tool } in line.relevant {
                let name = names::joined(&server, &tool);
                match catalog
                    .find(&server, &tool)
                    .map_or_else(|| catalog.resolve(&name), Resolution::Tool)
                {
                    Resolution::Tool(id) if relevant.contains(&id) => {}
                    Resolution::Tool(id) => relevant.push(id),
                    other => {
                        bail!("{}:{number}: {}", self.name, unresolved(catalog, &name, &other))
                    }
                }
            }
            Ok(Labelled { query: line.query, relevant })
        });
        labelled.collect()
    }
}

/// The items of a JSON array one after another, each on the line that it was on.
fn items_of(array: &str) -> Option<String> {
    let (before, items) = array.trim_end().strip_suffix(']')?.split_once('[')?;
    before.trim().is_empty().then(|| plain_json(&format!("{before} {items}")))
}
