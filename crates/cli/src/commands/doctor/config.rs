//! One toolscout config: its servers, logins, cache and model, and one tool in it.

use std::process::ExitCode;

use anyhow::Result;
use toolscout_config::{Folders, Transport};
use toolscout_engine::Engine;
use toolscout_oauth::Login;
use toolscout_search::{LOGIN_NEEDED, Resolution, names, unresolved};

use super::check::Check;
use crate::health::{Health, Ranking, ServerHealth};
use crate::output::counted;
use crate::sources::Sources;

/// `None` if a signal ended the checks.
pub async fn checks(sources: Result<Sources>, tool: Option<&str>) -> Result<Option<Vec<Check>>> {
    let sources = match sources {
        Ok(sources) => sources,
        Err(error) => return Ok(Some(vec![Check::unreadable("config", error)])),
    };
    let mut found = None;
    let outcome = sources.run(ExitCode::FAILURE, async |engine| {
        let health = Health::of(engine, |_| true).await;
        let mut checks = vec![match health.servers.len() {
            0 => Check::warning("config", "It has no servers", "add one with `toolscout add`"),
            count => Check::ok(
                "config",
                format!("The config is valid, with {}", counted(count, "server")),
            ),
        }];
        checks.push(deferral(engine));
        checks.extend(health.servers.iter().map(|server| of_server(engine, server)));
        checks.extend(health.unmatched.iter().map(|rule| {
            let fix = "check its spelling against `toolscout catalog`, or take it out";
            Check::warning("rules", format!("No tool matches {rule}"), fix)
        }));
        checks.extend([cache(engine), model(engine, &health.search)]);
        checks.extend(tool.map(|name| of_tool(engine, &health, name)));
        found = Some(checks);
        Ok(ExitCode::SUCCESS)
    });
    outcome.await?;
    Ok(found)
}

fn deferral(engine: &Engine) -> Check {
    const VARIABLE: &str = "TOOLSCOUT_TOOL_SEARCH";
    if engine.defers() != Some(false) {
        return Check::ok("toolSearch", "The gateway's tool search is on");
    }
    let (setting, source) = match engine.config().environment.non_empty(VARIABLE) {
        Some(_) => (VARIABLE, "the environment"),
        None => ("toolSearch", "the config"),
    };
    let message = format!("The gateway's tool search is off by {setting}, so it lists every tool");
    Check::warning("toolSearch", message, format!("set {setting} to true")).from(source)
}

fn of_server(engine: &Engine, server: &ServerHealth) -> Check {
    let name = &server.name;
    let run = |command| format!("run `{}`", engine.config().command_line(command, name));
    let Some(upstream) = engine.upstream(name) else {
        return Check::warning("server", format!("{name} is disabled"), run("enable"));
    };
    let config = upstream.config();
    match (&server.error, &config.transport) {
        (Some(_), _) if server.state == LOGIN_NEEDED => {
            Check::problem("login", format!("{name} needs a login"), run("login"))
        }
        (_, Err(why)) => {
            let fix = "set what it needs where your client starts, or mend its entry";
            Check::problem("server", format!("{name} cannot start: {why}"), fix)
                .from(config.file.display().to_string())
        }
        (Some(error), _) => {
            let fix = format!("check its entry; to see all that it wrote, {}", run("logs"));
            Check::problem("server", format!("{name} failed: {error}"), fix)
                .from(config.file.display().to_string())
        }
        _ if !server.changes.is_empty() => Check::warning(
            "pins",
            format!("Tools of {name} have changed since you saw them"),
            run("approve"),
        ),
        (None, Ok(transport)) => {
            let listed = upstream.status().listed.map_or(0, |(list, _)| list.tools.len());
            let mut message = format!("{name} has {}", counted(server.tools, "tool"));
            if listed > server.tools {
                message += &format!("; rules deny {} more", listed - server.tools);
            }
            if let Transport::Remote(remote) = transport {
                let state = &engine.pool().folders().state;
                let login = Login::new(state, remote, &engine.config().environment).identity();
                message += if login.is_some() { ", and you are logged in" } else { "" };
            }
            Check::ok("server", message)
        }
    }
}

fn cache(engine: &Engine) -> Check {
    let Folders { cache, state, .. } = engine.pool().folders();
    for folder in [cache, state] {
        let probe = folder.join("probe");
        if let Err(error) = toolscout_files::make_folder_of(&probe).and_then(tempfile::tempfile_in)
        {
            let message = format!("{} cannot be written: {error}", folder.display());
            return Check::problem("cache", message, "make it writable, or set TOOLSCOUT_HOME");
        }
    }
    match engine.config().startup.use_cache {
        true => Check::ok("cache", format!("Lists are cached in {}", cache.display())),
        false => {
            let message = "The cache is off, so every server starts with the gateway";
            Check::warning("cache", message, "unset MCP_DISCOVERY_CACHE").from("the environment")
        }
    }
}

fn model(engine: &Engine, search: &Ranking) -> Check {
    let Some(name) = &search.model else {
        return Check::ok("model", "Search is by words alone, since the model is none");
    };
    let fix = format!("run `toolscout model pull {}`", shlex::try_quote(name).unwrap_or_default());
    match engine.has_model() {
        Ok(true) => Check::ok("model", format!("The model {name} is ready to search by meaning")),
        Ok(false) => {
            let message = format!("The model {name} is not here yet, so search is by words alone");
            Check::warning("model", message, fix)
        }
        Err(why) => Check::problem("model", format!("The model {name} cannot be used: {why}"), fix),
    }
}

fn of_tool(engine: &Engine, health: &Health, name: &str) -> Check {
    let snapshot = engine.snapshot();
    let catalog = snapshot.catalog();
    let resolution = catalog.resolve(name);
    let found = match &resolution {
        Resolution::Tool(id) => vec![catalog[*id].name()],
        Resolution::Ambiguous(ids) => ids.iter().map(|&id| catalog[id].name()).collect(),
        Resolution::Denied | Resolution::Unknown => Vec::new(),
    };
    if !found.is_empty() {
        let hint = "if a search misses it, `search --explain` says why, and a searchHint helps";
        return Check::ok("tool", format!("{} can be found and called; {hint}", found.join(", ")));
    }
    let is_listed =
        catalog.servers().any(|(it, _)| it.tools.iter().any(|tool| tool.name() == name));
    if is_listed || resolution == Resolution::Denied {
        let fix = "look at permissions in the config, and at its server's tool filters";
        return Check::problem("tool", format!("{name} is denied, so no search shows it"), fix);
    }
    let absent = health.servers.iter().filter(|server| server.state != "ready");
    let has_no_prefix = !name.contains(names::SEPARATOR);
    let suspects =
        absent.filter(|server| has_no_prefix || names::may_belong_to(name, &server.name));
    let suspects: Vec<_> = suspects.map(|it| format!("{} ({})", it.name, it.state)).collect();
    let fix = match suspects.as_slice() {
        [] => {
            "check the name; a server may also offer a tool only under some of its settings".into()
        }
        suspects => format!("it may be on {}", suspects.join(" or ")),
    };
    Check::problem("tool", unresolved(catalog, name, &resolution), fix)
}
