//! The tools of one `mcp_toolset`.

use std::sync::Arc;

use reqwest::StatusCode;
use toolscout_config::{Permission, ToolName};
use toolscout_engine::Engine;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_search::names;

use crate::{Declared, Failure, Group, Style};

/// The server's permitted tools, from the server itself unless the request has pinned them.
pub(super) async fn tools_of(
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
pub(super) fn configured(
    mut tools: Vec<Declared>,
    toolset: &Object<'_>,
    is_late: bool,
) -> Vec<Declared> {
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
