//! Catalog files: tools written down, for the commands that call nothing.

use std::sync::Arc;

use toolscout_json::{ObjectWriter, Raw, array};

use super::{Catalog, MalformedTool, Server};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid JSON")]
    Syntax(#[from] serde_json::Error),
    #[error(
        r#"no tools here: expected {{"servers":[{{"name","tools"}}]}}, a tools/list result or an array of tools"#
    )]
    Shape,
    #[error(r#"server {0} needs a "name" and a "tools" array"#)]
    Server(usize),
    #[error("two servers are named {0:?}")]
    RepeatedServer(String),
}

/// Reads a catalog file, a bare `tools/list` result, or an Anthropic or OpenAI `tools` array.
/// Tools that have no server get one whose name is empty.
pub fn read(
    text: &str,
    mut skipped: impl FnMut(&str, MalformedTool),
) -> Result<Vec<Arc<Server>>, Error> {
    let mut server = |name: &str, instructions: &str, tools: &[Raw<'_>]| {
        let converted: Vec<_> = tools.iter().map(|&tool| (tool, as_mcp_tool(tool))).collect();
        let definitions =
            converted.iter().map(|(raw, mcp)| mcp.as_deref().map_or(*raw, Raw::trusted));
        Arc::new(Server::parse(name, instructions, definitions, |tool| skipped(name, tool)))
    };
    let root = Raw::parse(text)?;
    let top = root.as_object().unwrap_or_default();
    let top = top.object("result").unwrap_or(top);

    let mut servers = Vec::new();
    let groups = match top.array("servers") {
        Some(groups) => groups,
        None => {
            let tools = root.as_array().or_else(|| top.array("tools")).ok_or(Error::Shape)?;
            let (namespaces, loose): (Vec<_>, Vec<_>) = tools.into_iter().partition(|tool| {
                tool.as_object().and_then(|tool| tool.str("type")).as_deref() == Some("namespace")
            });
            if !loose.is_empty() {
                servers.push(server("", "", &loose));
            }
            namespaces
        }
    };
    let mut seen = foldhash::HashSet::default();
    for (position, group) in groups.into_iter().enumerate() {
        let group = group.as_object().unwrap_or_default();
        let (name, tools) =
            group.str("name").zip(group.array("tools")).ok_or(Error::Server(position + 1))?;
        if !seen.insert(name.clone()) {
            return Err(Error::RepeatedServer(name.into_owned()));
        }
        let instructions = group.str("instructions").or(group.str("description"));
        servers.push(server(&name, &instructions.unwrap_or_default(), &tools));
    }
    Ok(servers)
}

/// A model provider's tool as an MCP tool, or `None` if it needs no change.
fn as_mcp_tool(tool: Raw<'_>) -> Option<String> {
    let outer = tool.as_object()?;
    let nested = outer.object("function");
    let mut members = nested.clone().unwrap_or(outer);
    if members.get("inputSchema").is_some() {
        return None;
    }
    let schema = members.remove("input_schema").or_else(|| members.remove("parameters"));
    (schema.is_some() || nested.is_some()).then(|| {
        ObjectWriter::new().members(&members, &["type"]).optional("inputSchema", schema).finish()
    })
}

/// Writes `catalog` as a catalog file, one tool a line.
pub fn write(catalog: &Catalog) -> String {
    let servers = catalog.servers().map(|(server, tools)| {
        let tools = tools.map(|id| format!("\n{}", catalog[id].tool().definition().compact()));
        let server = ObjectWriter::new()
            .string("name", &server.name)
            .string("instructions", &server.instructions)
            .raw("tools", array(tools));
        format!("\n{}", server.finish())
    });
    ObjectWriter::new().raw("servers", array(servers)).finish()
}
