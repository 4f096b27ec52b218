//! What a server offers, and asking it for that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use toolscout_config::{Limits, ServerConfig};
use toolscout_json::{Raw, array};
use toolscout_mcp::{Connection, Era, Greeting, ListError, ListLimits, RequestError, headers};
use toolscout_search::Server;

/// Each list besides tools: its capability, its method and its key.
pub(crate) const OTHER_LISTS: [(&str, &str, &str); 3] = [
    ("prompts", "prompts/list", "prompts"),
    ("resources", "resources/list", "resources"),
    ("resources", "resources/templates/list", "resourceTemplates"),
];

#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub server: Arc<Server>,
    pub era: Era,
    /// The server's capabilities, and those that it was told its client has.
    pub capabilities: Arc<str>,
    pub listed_for: Arc<str>,
    /// The other lists that the server has given, by key, each a JSON array.
    pub others: BTreeMap<&'static str, Arc<str>>,
    pub listed_at: SystemTime,
}

pub(crate) fn read_tools<'a>(
    config: &ServerConfig,
    instructions: &str,
    tools: impl IntoIterator<Item = Raw<'a>>,
) -> Server {
    let server = Server::parse(&config.name, instructions, tools, |skipped| {
        tracing::warn!("{}: {}", config.name, config.secrets.redact(&skipped.to_string()));
    });
    Server { is_unprefixed: !config.is_prefixed, ..server }
}

fn list_limits(limits: Limits) -> ListLimits {
    ListLimits { pages: limits.list_pages, items: limits.tools, bytes: limits.message_bytes }
}

pub(crate) async fn list_tools(
    connection: &Arc<Connection>,
    greeting: &Greeting,
    config: &ServerConfig,
    limits: Limits,
) -> Result<Server, ListError> {
    // Servers forget to declare the capability, so each is asked; only one that did must answer.
    let tools = match connection.list("tools/list", "tools", list_limits(limits)).await {
        Err(ListError::Request(RequestError::Rpc(_))) if greeting.capability("tools").is_none() => {
            Vec::new()
        }
        tools => tools?,
    };
    let mut server =
        read_tools(config, &greeting.instructions, tools.iter().map(|tool| Raw::trusted(tool)));
    server.tools.retain(|tool| {
        let is_usable =
            !connection.mirrors_headers() || headers::mirrored(tool.schema(), Raw::NULL).is_some();
        if !is_usable {
            tracing::warn!(
                "{}: tool {:?} is skipped: its x-mcp-header is invalid",
                config.name,
                tool.name()
            );
        }
        is_usable
    });
    Ok(server)
}

/// The lists besides tools that the server declares and manages to give.
pub(crate) async fn list_others(
    connection: &Arc<Connection>,
    greeting: &Greeting,
    limits: Limits,
) -> BTreeMap<&'static str, Arc<str>> {
    let mut others = BTreeMap::new();
    for (capability, method, key) in OTHER_LISTS {
        if greeting.capability(capability).is_some()
            && let Ok(items) = connection.list(method, key, list_limits(limits)).await
        {
            others.insert(key, array(items).into());
        }
    }
    others
}
