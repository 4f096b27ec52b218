//! Where tools come from, and the checked values that an engine starts with.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolscout_config::{Config, Environment, Folders, Permission, read_text};
use toolscout_engine::Runners;
use toolscout_search::{CALL_READ_TOOL, CALL_TOOL, SEARCH_TOOLS, Server, names};

use crate::{Error, McpServer, Tool};

pub(crate) const WAIT_TOOL: &str = "WaitForMcpServers";

/// Stands for a file in errors, and in the key of what is remembered of a server.
const IN_CODE: &str = "(config in code)";

#[derive(Clone, Default)]
pub(crate) struct Sources {
    pub configs: Vec<Source>,
    pub tools: Vec<Tool>,
    pub denied: Vec<String>,
    pub variables: Vec<(OsString, OsString)>,
    pub is_isolated: bool,
    pub model: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Source {
    File(PathBuf),
    Json(String),
    /// Those that were added in a row, which are read as one config.
    Servers(Map<String, Value>),
}

impl Source {
    fn read(&self) -> Result<(PathBuf, String), Error> {
        Ok(match self {
            Self::File(path) => (path.clone(), read_text(path).map_err(Error::config)?),
            Self::Json(text) => (IN_CODE.into(), text.clone()),
            Self::Servers(servers) => (IN_CODE.into(), json!({"mcpServers": servers}).to_string()),
        })
    }
}

impl Sources {
    pub fn add_server(&mut self, name: &str, server: McpServer) {
        let entry = [(name.to_owned(), server.0)];
        match self.configs.last_mut() {
            Some(Source::Servers(servers)) => servers.extend(entry),
            _ => self.configs.push(Source::Servers(Map::from_iter(entry))),
        }
    }

    pub fn read(&self) -> Result<(Config, Folders), Error> {
        Error::check_runtime()?;
        let inherited = std::env::vars_os().filter(|_| !self.is_isolated);
        let environment: Environment = inherited.chain(self.variables.iter().cloned()).collect();
        let files = self.configs.iter().map(Source::read).collect::<Result<Vec<_>, _>>()?;
        let mut config = Config::parse(&files, &environment).map_err(Error::config)?;
        let on_disk = files.iter().map(|(path, _)| path).filter(|path| path.as_os_str() != IN_CODE);
        config.named_files = on_disk.flat_map(std::path::absolute).collect();
        self.model.iter().for_each(|name| config.settings.set_model(name));
        self.denied.iter().for_each(|rule| config.settings.permissions.add(Permission::Deny, rule));
        Ok((config, Folders::find(&environment).map_err(Error::config)?))
    }
}

/// In-process tools as an engine takes them. A clash is an error, since one of the two would be lost.
pub(super) fn in_process(
    tools: Vec<Tool>,
    config: &Config,
) -> Result<(Vec<Arc<Server>>, Runners), Error> {
    if tools.len() > config.settings.limits.tools {
        let limit = config.settings.limits.tools;
        return Err(Error::config(format!("there are more than {limit} tools (limits.tools)")));
    }
    let (mut servers, mut runners) = (Vec::<Server>::new(), Runners::new());
    let mut positions = HashMap::new();
    for Tool { definition, runner } in tools {
        let (tool, server) = (definition.parse()?, definition.server);
        let name = names::joined(&server, tool.name());
        let invalid = |why| Err(Error::Definition(format!("tool {name:?} is invalid: {why}")));
        let kind = tool.schema().as_object().and_then(|schema| schema.str("type"));
        if kind.is_some_and(|kind| kind != "object") {
            return invalid("its input must be a struct or a map");
        }
        if [SEARCH_TOOLS, CALL_READ_TOOL, CALL_TOOL, WAIT_TOOL].contains(&&*name) {
            return invalid("toolscout has a tool of that name");
        }
        if !positions.contains_key(&server) && config.servers.iter().any(|it| it.name == server) {
            return invalid("an MCP server has the name of its server");
        }
        if runners.entry(server.clone()).or_default().insert(tool.name().into(), runner).is_some() {
            return invalid("an earlier one has its name");
        }
        let position = *positions.entry(server).or_insert_with_key(|name| {
            servers.push(Server { name: name.clone(), ..Server::default() });
            servers.len() - 1
        });
        servers[position].tools.push(Arc::new(tool));
    }
    Ok((servers.into_iter().map(Arc::new).collect(), runners))
}

/// Configs and variables hold keys.
impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").field("tools", &self.tools.len()).finish_non_exhaustive()
    }
}
