//! Starts the servers as the gateway will, so that only those that work are moved.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use toolscout_clients::setup::{Move, Setup};
use toolscout_config::Config;
use toolscout_engine::Engine;
use toolscout_files::Durability;
use toolscout_search::{LOGIN_NEEDED, OutageKind, tidy};

use crate::health::start_and_list;
use crate::signals::stop_request;
use crate::terminal;

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

pub async fn try_servers(setup: &Setup, it: &mut Move, may_ask: bool) -> Result<()> {
    let (mut snapshot, mut failures) = list(setup, it).await?;
    let mut has_logged_in = false;
    for (server, _) in
        failures.iter().filter(|(_, error)| may_ask && error.starts_with(LOGIN_NEEDED))
    {
        has_logged_in |= offer_login(setup, it, server).await?;
    }
    if has_logged_in {
        (snapshot, failures) = list(setup, it).await?;
    }
    for (server, error) in failures {
        let reason = match error.starts_with(LOGIN_NEEDED) {
            true => format!("{error}, then `toolscout setup` again"),
            false => format!("it did not list its tools: {error}"),
        };
        it.hold_back(&server, reason);
    }
    it.review(snapshot.catalog());
    Ok(())
}

/// What the servers that are to move offer, and the error of each that fails.
async fn list(
    setup: &Setup,
    it: &Move,
) -> Result<(Arc<toolscout_engine::Snapshot>, BTreeMap<String, String>)> {
    let mut config = it.config()?;
    config.servers.retain(|server| it.moving().any(|moving| moving.entry.name == server.name));
    config.settings.model = None;
    let listing = with_engine(setup, config, async |engine| {
        let outages = start_and_list(engine, |_| true).await;
        let failures = outages.into_iter().map(|(server, kind)| match kind {
            OutageKind::Failed(error) => (server, error),
            OutageKind::Starting => (server, "it is still starting".into()),
        });
        (engine.snapshot(), failures.collect())
    });
    listing.await
}

/// The client's own login is its secret, so the gateway needs one too.
async fn offer_login(setup: &Setup, it: &Move, server: &str) -> Result<bool> {
    let question =
        format!("{} needs a login of toolscout's own. Log in now? [y/N]", tidy::one_line(server));
    if !confirms(question).await? {
        return Ok(false);
    }
    let draft = it.draft()?;
    let file = setup.folders.state.join("setup").join("draft");
    toolscout_files::replace(&file, &draft.bytes(), Durability::Rebuildable)?;
    // A login reads the terminal for as long as its process lives.
    let mut login = Command::new(std::env::current_exe()?);
    login.args(["login", "--config"]).arg(&file).args(["--", server]).stdout(std::io::stderr());
    let status = until_stopped(tokio::task::spawn_blocking(move || login.status())).await;
    toolscout_files::remove(&file)?;
    Ok(status??.context("cannot run toolscout login")?.success())
}

/// Asks once the signals are ours to handle, which a plain read would then outlast.
pub async fn confirms(question: String) -> Result<bool> {
    let answer = until_stopped(tokio::task::spawn_blocking(move || terminal::ask(&question)));
    Ok(answer.await??.map_err(|why| anyhow!(why))? == Some('y'))
}

/// No server is left running, however `work` ends.
pub async fn with_engine<T>(
    setup: &Setup,
    config: Config,
    work: impl AsyncFnOnce(&Engine) -> T,
) -> Result<T> {
    let engine = Engine::start(config, &setup.folders, Vec::new());
    let outcome = until_stopped(work(&engine)).await;
    engine.stop().await;
    outcome
}

async fn until_stopped<T>(work: impl Future<Output = T>) -> Result<T> {
    tokio::select! {
        outcome = work => Ok(outcome),
        () = stop_request()? => Err(Interrupted.into()),
    }
}
