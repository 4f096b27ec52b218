//! Anthropic's `mcp_servers`: remote servers that the request names and our own config lists.

use std::sync::Arc;

use foldhash::HashMap;
use quick_cache::sync::Cache;
use reqwest::StatusCode;
use toolscout_config::{Config, Folders, Permission, ServerConfig, ToolName, Transport};
use toolscout_engine::Engine;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_search::names;
use url::Url;

use crate::{Call, Declared, Dialect, Failure, Group, Outcome, Request, Style};

/// Each server has a connection for each token that callers bring.
const CONNECTIONS: usize = 256;

pub(crate) struct Connectors {
    config: Config,
    folders: Folders,
    engines: Cache<blake3::Hash, Arc<Engine>>,
}

/// One request's servers, by the names that it gives them. Each engine has that server alone.
#[derive(Default)]
pub(crate) struct Connected(HashMap<String, Arc<Engine>>);

impl Connectors {
    pub fn new(config: Config, folders: &Folders) -> Self {
        Self { config, folders: folders.clone(), engines: Cache::new(CONNECTIONS) }
    }

    fn remote(&self) -> impl Iterator<Item = (&ServerConfig, Option<Url>)> {
        self.config.servers.iter().filter(|server| !server.disabled).filter_map(|server| {
            match &server.transport {
                Ok(Transport::Remote(remote)) => Some((server, remote.url.parse().ok())),
                _ => None,
            }
        })
    }

    pub fn has_servers(&self) -> bool {
        self.remote().next().is_some()
    }

    /// Connects to the servers of `request`, and adds their tools to it.
    pub async fn connect(&self, request: &mut Request<'_>) -> Result<Connected, Failure> {
        let mut connected = Connected::default();
        let listed =
            request.body.given("mcp_servers").filter(|_| request.dialect == Dialect::Messages);
        let listed = listed.map(|list| {
            list.as_array().ok_or_else(|| Failure::invalid("mcp_servers: must be an array."))
        });
        for server in listed.transpose()?.unwrap_or_default() {
            let server = server.as_object().unwrap_or_default();
            let (name, url) = server
                .str("name")
                .filter(|name| !name.is_empty())
                .zip(server.str("url"))
                .ok_or_else(|| {
                    Failure::invalid("mcp_servers: each server needs a name and a url.")
                })?;
            if server.given("tool_configuration").is_some() {
                return Err(Failure::invalid(
                    "mcp_servers: tool_configuration is not supported; use an mcp_toolset in tools.",
                ));
            }
            let is_its_toolset = |(json, _): &&(String, bool)| server_of(json) == name;
            if request.toolsets.iter().filter(is_its_toolset).count() != 1
                || connected.0.contains_key(&*name)
            {
                return Err(Failure::invalid(format!(
                    "mcp_servers: {name:?} must be defined once, and named by exactly one mcp_toolset."
                )));
            }
            let engine = self.engine(&url, server.str("authorization_token").as_deref()).ok_or_else(|| {
                Failure::invalid(format!("mcp_servers: the url of {name:?} is not in toolscout's config, and the proxy connects to no other."))
            })?;
            connected.0.insert(name.into_owned(), engine);
        }
        for (json, is_late) in &request.toolsets {
            let name = server_of(json);
            let engine = connected.0.get(&name).ok_or_else(|| {
                Failure::invalid(format!(
                    "tools: an mcp_toolset names {name:?}, which is not in mcp_servers."
                ))
            })?;
            let toolset = Object::parse(json).unwrap_or_default();
            let listing = request.listings.iter().rev().find(|listing| server_of(listing) == name);
            let pinned =
                toolset.array("tools").or_else(|| Object::parse(listing?).ok()?.array("tools"));
            let tools = tools_of(engine, &name, pinned).await?;
            request.more_tools.extend(configured(tools, &toolset, *is_late));
        }
        Ok(connected)
    }

    fn engine(&self, url: &str, token: Option<&str>) -> Option<Arc<Engine>> {
        let url = Some(url.parse().ok()?);
        let (listed, _) = self.remote().find(|(_, listed)| *listed == url)?;
        let key = blake3::hash(format!("{:?}", (&listed.name, token)).as_bytes());
        let start = || {
            let mut server = listed.clone();
            if let (Some(token), Ok(Transport::Remote(remote))) = (token, &mut server.transport) {
                remote.headers.retain(|name, _| !name.eq_ignore_ascii_case("authorization"));
                remote.headers.insert("Authorization".into(), format!("Bearer {token}"));
                remote.headers_helper = None;
            }
            let mut config = Config { servers: vec![server], ..self.config.clone() };
            // Callers come and go, and nothing that their tokens show belongs on our disk.
            config.startup.use_cache &= token.is_none();
            let engine = Engine::start(config, &self.folders, Vec::new());
            engine.pool().declare_client("{}");
            Ok::<_, ()>(engine)
        };
        self.engines.get_or_insert_with(&key, start).ok()
    }
}

fn server_of(json: &str) -> String {
    Object::parse(json).unwrap_or_default().str("mcp_server_name").unwrap_or_default().into_owned()
}

/// The server's permitted tools, from the server itself unless the request has pinned them.
async fn tools_of(
    engine: &Engine,
    name: &str,
    pinned: Option<Vec<Raw<'_>>>,
) -> Result<Vec<Declared>, Failure> {
    let Some(upstream) = engine.pool().servers().first() else { return Ok(Vec::new()) };
    let mut description = String::new();
    let tools: Vec<_> = match pinned {
        Some(pinned) => {
            let (permissions, server) =
                (&engine.config().settings.permissions, &upstream.config().name);
            let is_permitted = |tool: &Declared| {
                permissions.of(ToolName {
                    server,
                    tool: &tool.name,
                    listed: &names::joined(server, &tool.name),
                }) != Permission::Deny
            };
            let read = |tool: Raw<'_>| {
                Declared::read(tool, &tool.as_object().unwrap_or_default(), "input_schema")
            };
            pinned.into_iter().map(read).filter(is_permitted).collect()
        }
        None => {
            if upstream.status().listed.is_none() {
                let failed = |why| {
                    Failure::new(
                        StatusCode::BAD_GATEWAY,
                        format!("mcp_servers: {name:?} is unavailable: {why}"),
                    )
                };
                upstream.lease(None).await.map_err(failed)?;
                engine.settle().await;
            }
            let snapshot = engine.snapshot();
            let entries = snapshot.catalog().entries();
            description.extend(entries.first().map(|entry| entry.server().instructions.as_str()));
            let declared = |entry: &toolscout_search::Entry| {
                let listed = toolscout_search::definition(entry);
                let tool = Declared::read(
                    Raw::EMPTY_OBJECT,
                    &Object::parse(&listed).unwrap_or_default(),
                    "inputSchema",
                );
                Declared { name: entry.tool().name().to_owned(), ..tool }
            };
            entries.iter().map(declared).collect()
        }
    };
    let group = Some(Arc::new(Group { name: name.to_owned(), description }));
    let in_group = |tool| Declared {
        group: group.clone(),
        style: Style::Connector,
        json: String::new(),
        ..tool
    };
    Ok(tools.into_iter().map(in_group).collect())
}

/// Applies `configs`, then `default_config`, field by field.
fn configured(mut tools: Vec<Declared>, toolset: &Object<'_>, is_late: bool) -> Vec<Declared> {
    let (configs, default) = (
        toolset.object("configs").unwrap_or_default(),
        toolset.object("default_config").unwrap_or_default(),
    );
    tools.retain_mut(|tool| {
        let own = configs.object(&tool.name).unwrap_or_default();
        let setting = |key| own.bool(key).or(default.bool(key));
        (tool.is_deferred, tool.is_late) =
            (is_late || setting("defer_loading") == Some(true), is_late);
        setting("enabled") != Some(false)
    });
    if let Some((last, marker)) =
        tools.iter_mut().rfind(|tool| !tool.is_deferred).zip(toolset.given("cache_control"))
    {
        last.json = ObjectWriter::new().raw("cache_control", marker).finish();
    }
    tools
}

impl Connected {
    /// Runs `call` under the user's permissions. With no one to ask, `ask` refuses.
    pub async fn call(&self, call: &Call) -> Outcome {
        let failed =
            |why: String| Outcome { style: Style::Connector, ..Outcome::error(&call.id, why) };
        let Some((engine, server)) = self
            .0
            .get(&call.tool.group)
            .and_then(|engine| Some((engine, engine.config().servers.first()?)))
        else {
            return failed(format!(
                "The server {:?} is no longer available. The call was not run.",
                call.tool.group
            ));
        };
        let name = names::joined(&server.name, &call.tool.name);
        let arguments = Raw::parse(&call.arguments).ok();
        match engine
            .call(toolscout_engine::Call { name: &name, arguments, ..Default::default() })
            .await
        {
            Ok(result) => Outcome {
                style: Style::Connector,
                ..Dialect::Messages.outcome(&call.id, &result.json)
            },
            Err(error) => failed(error.to_string()),
        }
    }
}
