//! Catalog and query files, and the mock servers that replay a catalog.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xtask_replay::Recording;

use crate::sandbox::Sandbox;
use crate::workspace::Profile;

/// The mock server's package and binary.
pub const REPLAY: &str = "xtask-replay";
pub const DATA_SETS: [&str; 2] = ["popular", "large"];

#[derive(Deserialize)]
pub struct Catalog {
    pub servers: Vec<Recording>,
}

impl Catalog {
    pub fn read(data: &Path, name: &str) -> Result<Self> {
        Ok(serde_json::from_str(&read(&data.join(name).join("catalog.json"))?)?)
    }

    pub fn tool_count(&self) -> usize {
        self.servers.iter().map(|server| server.tools.len()).sum()
    }

    /// Writes each server's recording, and returns the `mcpServers` that replay them.
    pub fn mock_servers(&self, sandbox: &Sandbox, profile: Profile) -> Result<Map<String, Value>> {
        let program = profile.binary(REPLAY);
        let servers = self.servers.iter().enumerate().map(|(index, server)| {
            let file =
                sandbox.write(&format!("recordings/{index}.json"), serde_json::to_vec(server)?)?;
            Ok((server.name.clone(), json!({"command": program, "args": [file]})))
        });
        servers.collect()
    }
}

/// The queries of `popular`; `large` has none of its own.
pub fn read_queries(data: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Line {
        query: String,
    }
    let text = read(&data.join("popular/queries.jsonl"))?;
    ensure!(!text.is_empty(), "the queries file is empty");
    text.lines().map(|line| Ok(serde_json::from_str::<Line>(line)?.query)).collect()
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
