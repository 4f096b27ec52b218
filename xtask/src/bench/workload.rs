//! What every contender serves and is asked.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use xtask_replay::{ECHO_TOOL, MEGABYTE_TOOL, Recording};

use super::synthetic;
use crate::catalog::{Catalog, DATA_SETS, read_queries};

/// Added to every catalog; it has the tools that get called.
pub const PROBE_SERVER: &str = "probe";
/// The peers keep every server running, and FastMCP asks each of them on every request.
const MOST_SERVERS: usize = 40;

pub struct Workload {
    pub title: String,
    pub catalog: Catalog,
    pub queries: Vec<String>,
    /// Each tool as its server's name and its own.
    pub names: Vec<(String, String)>,
}

impl Workload {
    pub fn all(data: Option<&Path>) -> Result<Vec<Self>> {
        match data {
            Some(data) => DATA_SETS
                .map(|name| Self::new(name, Catalog::read(data, name)?, read_queries(data)?))
                .into_iter()
                .collect(),
            None => [(24, 25), (40, 250)]
                .map(|(servers, each)| {
                    Self::new("synthetic", synthetic::catalog(servers, each)?, synthetic::queries())
                })
                .into_iter()
                .collect(),
        }
    }

    fn new(name: &str, mut catalog: Catalog, queries: Vec<String>) -> Result<Self> {
        let mut title =
            format!("{name}, {} tools on {} servers", catalog.tool_count(), catalog.servers.len());
        if catalog.servers.len() > MOST_SERVERS {
            catalog = folded(catalog)?;
            title += &format!(" folded into {MOST_SERVERS}");
        }
        catalog.servers.push(probe_server()?);
        let mut names = Vec::new();
        for server in &catalog.servers {
            for tool in &server.tools {
                names.push((server.name.clone(), name_of(tool)?));
            }
        }
        Ok(Self { title, catalog, queries, names })
    }
}

/// Deals whole servers out to `MOST_SERVERS`, renaming a tool whose name is taken there.
fn folded(catalog: Catalog) -> Result<Catalog> {
    let empty = |index| Recording { name: format!("group{index}"), ..Recording::default() };
    let mut groups: Vec<_> = (0..MOST_SERVERS).map(empty).collect();
    let mut taken = HashSet::new();
    for (index, server) in catalog.servers.into_iter().enumerate() {
        let group = index % MOST_SERVERS;
        for mut tool in server.tools {
            let name = name_of(&tool)?;
            if !taken.insert((group, name.clone())) {
                let mut renamed: Value = tool.get().parse()?;
                renamed["name"] = format!("{name}_{index}").into();
                tool = to_raw_value(&renamed)?;
            }
            groups[group].tools.push(tool);
        }
    }
    Ok(Catalog { servers: groups })
}

fn name_of(tool: &RawValue) -> Result<String> {
    Ok(tool.get().parse::<Value>()?["name"].as_str().context("a tool without a name")?.into())
}

fn probe_server() -> Result<Recording> {
    let tool = |name, description| {
        let schema = json!({"type": "object", "properties": {"message": {"type": "string"}}});
        to_raw_value(&json!({"name": name, "description": description, "inputSchema": schema}))
    };
    let tools = vec![
        tool(ECHO_TOOL, "Echo a benchmark probe")?,
        tool(MEGABYTE_TOOL, "Return a megabyte of text")?,
    ];
    Ok(Recording { name: PROBE_SERVER.into(), tools, ..Recording::default() })
}
