//! What every contender serves and is asked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use xtask_replay::{ECHO_TOOL, MEGABYTE_TOOL, Recording};

use super::plan::{Plan, Row};
use super::synthetic;
use crate::catalog::{Catalog, DATA_SETS, read_queries};
use crate::sandbox::Sandbox;

/// Added to every catalog; it has the tools that get called.
pub const PROBE_SERVER: &str = "probe";
/// The peers keep every server running, and FastMCP asks each of them on every request.
const MOST_SERVERS: usize = 40;

/// toolscout's default limit, less the probe's tools.
const HUGE_TOOLS: usize = 99_998;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Size {
    Small,
    Medium,
    Large,
    Huge,
}

impl Size {
    pub fn tools(self) -> &'static str {
        ["50", "600", "10,000", "100,000"][self as usize]
    }
}

pub struct Workload {
    pub size: Size,
    pub title: String,
    pub catalog: Catalog,
    /// Each tool as its server's name and its own.
    pub names: Vec<(String, String)>,
}

pub struct Workloads {
    pub all: Vec<Workload>,
    pub queries: Vec<String>,
}

impl Workloads {
    pub fn new(data: Option<&Path>, plan: &Plan) -> Result<Self> {
        let source = |number: usize, servers, tools_each| match data {
            Some(data) => anyhow::Ok((DATA_SETS[number], Catalog::read(data, DATA_SETS[number])?)),
            None => Ok(("synthetic", synthetic::catalog(servers, tools_each)?)),
        };
        let (name, medium) = source(0, 24, 25)?;
        let small = first_tools(medium.servers.clone(), 50);
        let mut all = vec![
            Workload::new(Size::Small, &format!("the start of {name}"), small)?,
            Workload::new(Size::Medium, name, medium)?,
        ];
        if plan.is_full {
            let (name, large) = source(1, 40, 250)?;
            let large = folded(large)?;
            let copy = |number| {
                let renamed = move |server: &Recording| Recording {
                    name: format!("{}_{number}", server.name),
                    ..server.clone()
                };
                large.servers.iter().map(renamed)
            };
            let huge = first_tools((0..10).flat_map(copy), HUGE_TOOLS);
            all.push(Workload::new(Size::Large, name, large)?);
            if plan.wants(&[Row::Scale]) {
                all.push(Workload::new(Size::Huge, &format!("{name} ten times over"), huge)?);
            }
        }
        Ok(Self { all, queries: data.map_or_else(|| Ok(synthetic::queries()), read_queries)? })
    }

    pub fn of<'a>(&'a self, sizes: &'a [Size]) -> impl Iterator<Item = &'a Workload> {
        self.all.iter().filter(|workload| sizes.contains(&workload.size))
    }

    /// As a queries file whose labels are all the probe.
    pub fn write_queries(&self, sandbox: &Sandbox) -> Result<PathBuf> {
        let relevant = json!([{"server": PROBE_SERVER, "tool": ECHO_TOOL}]);
        let line = |query| format!("{}\n", json!({"query": query, "relevant": relevant}));
        sandbox.write("queries.jsonl", self.queries.iter().map(line).collect::<String>())
    }
}

impl Workload {
    pub fn write_catalog(&self, sandbox: &Sandbox) -> Result<PathBuf> {
        let servers = serde_json::to_string(&self.catalog.servers)?;
        sandbox.write("catalog.json", format!(r#"{{"servers":{servers}}}"#))
    }

    fn new(size: Size, name: &str, mut catalog: Catalog) -> Result<Self> {
        let (tools, servers) = (catalog.tool_count(), catalog.servers.len());
        let title = format!("{tools} tools on {servers} servers: {name}");
        catalog.servers.push(probe_server()?);
        let mut names = Vec::new();
        for server in &catalog.servers {
            for tool in &server.tools {
                names.push((server.name.clone(), name_of(tool)?));
            }
        }
        Ok(Self { size, title, catalog, names })
    }
}

fn first_tools(servers: impl IntoIterator<Item = Recording>, mut count: usize) -> Catalog {
    let cut = |mut server: Recording| {
        server.tools.truncate(count);
        count -= server.tools.len();
        (!server.tools.is_empty()).then_some(server)
    };
    Catalog { servers: servers.into_iter().filter_map(cut).collect() }
}

/// Deals whole servers out to `MOST_SERVERS`, renaming a tool whose name is taken there.
fn folded(catalog: Catalog) -> Result<Catalog> {
    if catalog.servers.len() <= MOST_SERVERS {
        return Ok(catalog);
    }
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
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    Ok(serde_json::from_str::<Named>(tool.get())?.name)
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
