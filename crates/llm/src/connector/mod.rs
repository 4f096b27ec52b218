//! Anthropic's `mcp_servers`: remote servers that the request names and our own config lists.

mod tools;

use std::sync::Arc;

use foldhash::HashMap;
use quick_cache::sync::Cache;
use toolscout_config::{Config, Folders, ServerConfig, Transport};
use toolscout_engine::Engine;
use toolscout_json::{Object, Raw};
use toolscout_search::names;
use url::Url;

use self::tools::{configured, tools_of};
use crate::{Call, Dialect, Failure, Outcome, Request};

/// Each server has a connection for each token that callers bring.
const CONNECTIONS: usize = 256;

/// In one request, as at Anthropic.
const MAX_SERVERS: usize = 20;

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
        let listed = listed.transpose()?.unwrap_or_default();
        if listed.len().max(request.toolsets.len()) > MAX_SERVERS {
            return Err(Failure::invalid(format!(
                "mcp_servers: a request may have {MAX_SERVERS} at most."
            )));
        }
        for server in listed {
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

impl Connected {
    /// Runs `call` under the user's permissions. With no one to ask, `ask` refuses.
    pub async fn call(&self, call: &Call) -> Outcome {
        let engine = self.0.get(&call.tool.group);
        let Some((engine, server)) = engine.and_then(|it| Some((it, it.config().servers.first()?)))
        else {
            return Outcome::error(
                &call.id,
                "Its server is no longer available. The call was not run.",
            );
        };
        let name = names::joined(&server.name, &call.tool.name);
        let arguments = Raw::parse(&call.arguments).ok();
        match engine
            .call(toolscout_engine::Call { name: &name, arguments, ..Default::default() })
            .await
        {
            Ok(result) => Dialect::Messages.outcome(&call.id, &result.json),
            Err(error) => Outcome::error(&call.id, error.to_string()),
        }
    }
}
