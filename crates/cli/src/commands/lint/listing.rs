//! Lists as their servers give them. The engine's own are cached, and lack the tools that are
//! malformed or denied.

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use toolscout_config::{Config, Environment, Folders, Launch, Transport};
use toolscout_engine::Engine;
use toolscout_json::Raw;
use toolscout_mcp::ListLimits;
use toolscout_search::{MalformedTool, Server};
use toolscout_servers::Upstream;

use super::Failure;
use crate::progress::ask_each;
use crate::sources::{Sources, ToolFlags};

pub struct Listing {
    pub server: Arc<Server>,
    pub skipped: Vec<MalformedTool>,
}

/// `None` if a signal ended the wait.
type Listed = Option<(Vec<Listing>, Vec<Failure>)>;

pub async fn of_sources(flags: &ToolFlags, only: &[String]) -> Result<Listed> {
    let mut skipped = HashMap::<_, Vec<_>>::new();
    let mut sources = flags
        .load_noting(|server, tool| skipped.entry(server.to_owned()).or_default().push(tool))?;
    let mut written = std::mem::take(&mut sources.catalog);
    written.retain(|server| only.is_empty() || only.contains(&server.name));
    let is_live = |name: &&String| written.iter().all(|server| server.name != **name);
    let live: Vec<_> = only.iter().filter(is_live).cloned().collect();
    if live.is_empty() && !only.is_empty() {
        sources.config.servers.clear();
    }
    sources.narrow_to(&live)?;
    let written = written.into_iter().map(|server| Listing {
        skipped: skipped.remove(&server.name).unwrap_or_default(),
        server,
    });
    let listed = ask_all(sources).await?;
    Ok(listed.map(|(live, failures)| (live.into_iter().chain(written).collect(), failures)))
}

/// Leaves nothing behind: a server under development has no place in the cache or the pins.
pub async fn of_command(program: &str, args: &[String]) -> Result<Listed> {
    let home = tempfile::tempdir().context("cannot make a temporary folder")?;
    let text = r#"{"mcpServers": {"server": {"command": "-"}}}"#;
    let mut config = Config::parse(&[("lint".into(), text.into())], &Environment::of_process())?;
    // The shell has expanded these already.
    let launch = Launch { command: program.into(), args: args.into(), ..Launch::default() };
    config.servers[0].transport = Ok(Transport::Stdio(launch));
    ask_all(Sources::new(config, Folders::under(home.path()))).await
}

async fn ask_all(mut sources: Sources) -> Result<Listed> {
    sources.config.startup.use_cache = false;
    let mut listed = None;
    let outcome = sources.run(ExitCode::FAILURE, async |engine| {
        let servers = engine.pool().servers();
        let answers =
            ask_each(engine, servers.iter().collect(), async |it| ask(engine, it).await).await;
        let (listings, failures): &mut (Vec<_>, Vec<_>) = listed.insert(Default::default());
        for (upstream, answer) in servers.iter().zip(answers) {
            let config = upstream.config();
            match answer {
                Ok(listing) => listings.push(listing),
                Err(error) => failures.push(Failure {
                    server: config.name.clone(),
                    error: config.secrets.redact(&error.to_string()),
                }),
            }
        }
        Ok(ExitCode::SUCCESS)
    });
    outcome.await?;
    Ok(listed)
}

async fn ask(engine: &Engine, upstream: &Arc<Upstream>) -> Result<Listing> {
    let lease = upstream.lease(None).await.map_err(|error| anyhow!("{error}"))?;
    let (known, _) = upstream.status().listed.context("it gave no list")?;
    let config = engine.config();
    let limits = config.settings.limits;
    let limits =
        ListLimits { pages: limits.list_pages, items: limits.tools, bytes: limits.message_bytes };
    let asked = lease.connection().list("tools/list", "tools", limits);
    let tools = match tokio::time::timeout(config.startup.start_timeout, asked).await? {
        // A server with only prompts or resources need not answer.
        Err(_) if upstream.offers("tools") == Some(false) && known.tools.is_empty() => Vec::new(),
        tools => tools?,
    };
    let (tools, mut skipped) = (tools.iter().map(|tool| Raw::trusted(tool)), Vec::new());
    let server = Server::parse(&known.name, &known.instructions, tools, |tool| skipped.push(tool));
    Ok(Listing { server: server.into(), skipped })
}
