//! How each server and the search are doing.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use toolscout_config::{ServerConfig, ToolName};
use toolscout_engine::{Engine, Pace, Readiness};
use toolscout_search::{Catalog, LOGIN_NEEDED, OutageKind};
use toolscout_servers::{Change, Upstream};

use crate::progress::{ask_each, wait_for_lists};

#[derive(Serialize)]
pub struct Health {
    pub servers: Vec<ServerHealth>,
    pub search: Ranking,
    /// The rules and filter entries that match no tool. A misspelt `deny` is a hole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<String>,
}

/// What a search would do now.
#[derive(Serialize)]
pub struct Ranking {
    pub ranking: &'static str,
    pub model: Option<String>,
    pub reason: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerHealth {
    pub name: String,
    pub state: &'static str,
    pub tools: usize,
    pub list_age_seconds: Option<u64>,
    pub error: Option<String>,
    /// How its tools differ from their pins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

impl Health {
    /// Starts the servers that `is_tried` picks, which lists them anew, and those with no list.
    pub async fn of(engine: &Engine, is_tried: impl Fn(&Upstream) -> bool) -> Self {
        let outages = start_and_list(engine, is_tried).await;
        let (servers, unmatched) = (servers(engine, outages), unmatched(engine));
        Self { servers, search: ranking(engine).await, unmatched }
    }

    pub fn has_failures(&self) -> bool {
        self.servers.iter().any(|server| server.error.is_some())
    }
}

/// Starts the servers that are tried, cached or not, and waits for every list. Returns what is
/// wrong with each server that is not ready.
pub async fn start_and_list(
    engine: &Engine,
    is_tried: impl Fn(&Upstream) -> bool,
) -> HashMap<String, OutageKind> {
    let tried: Vec<_> = engine.pool().servers().iter().filter(|it| is_tried(it)).collect();
    let start = async |server: &Arc<Upstream>| {
        Some((server.config().name.clone(), OutageKind::Failed(server.lease(None).await.err()?)))
    };
    let failures = ask_each(engine, tried, start).await.into_iter().flatten();
    wait_for_lists(engine).await;
    engine.settle_all_lists().await;
    let outages = engine.outages().into_iter().map(|outage| (outage.server, outage.kind));
    failures.chain(outages).collect()
}

fn servers(engine: &Engine, mut outages: HashMap<String, OutageKind>) -> Vec<ServerHealth> {
    let snapshot = engine.snapshot();
    let tools: HashMap<_, _> =
        snapshot.catalog().servers().map(|(server, ids)| (&server.name, ids.len())).collect();
    let row = |server: &ServerConfig| {
        let (state, error) = match outages.remove(&server.name) {
            _ if server.disabled => ("disabled", None),
            Some(OutageKind::Failed(error)) if error.starts_with(LOGIN_NEEDED) => {
                (LOGIN_NEEDED, Some(error))
            }
            Some(OutageKind::Failed(error)) => ("failed", Some(error)),
            Some(OutageKind::Starting) => ("starting", None),
            None => ("ready", None),
        };
        let listed = engine.upstream(&server.name).and_then(|upstream| upstream.status().listed);
        let pins = engine.upstream(&server.name).zip(listed.as_ref());
        let (changes, error) =
            match pins.map(|(upstream, (tools, _))| upstream.pins().changes(tools)) {
                Some(Err(unreadable)) => (Vec::new(), error.or(Some(unreadable.to_string()))),
                changes => (changes.and_then(Result::ok).unwrap_or_default(), error),
            };
        ServerHealth {
            changes,
            name: server.name.clone(),
            state,
            tools: tools.get(&server.name).copied().unwrap_or_default(),
            list_age_seconds: listed.map(|(_, at)| at.elapsed().unwrap_or_default().as_secs()),
            error,
        }
    };
    engine.config().servers.iter().map(row).collect()
}

fn unmatched(engine: &Engine) -> Vec<String> {
    let (mut lists, mut unlisted) = (Vec::new(), Vec::new());
    for ServerConfig { name, .. } in &engine.config().servers {
        match engine.upstream(name).and_then(|upstream| upstream.status().listed) {
            Some((list, _)) => lists.push(list),
            None => unlisted.push(name.as_str()),
        }
    }
    // The engine's own catalog lacks the tools that are denied.
    let all = Catalog::new(lists);
    let tools = all.entries().iter().map(ToolName::from);
    engine.config().settings.unmatched(&Vec::from_iter(tools), &unlisted)
}

/// Fetches nothing and waits for no long encoding.
async fn ranking(engine: &Engine) -> Ranking {
    let model = engine.config().settings.model.clone();
    let reason = match (&model, engine.has_model()) {
        (None, _) => Some("the model is none".into()),
        (_, Err(why)) => Some(why),
        (Some(name), Ok(false)) => Some(format!(
            "the model {name} is not ready; `toolscout model pull {name}` gets it, as does a search when online"
        )),
        (_, Ok(true)) => {
            let mut readiness = engine.readiness(&engine.snapshot(), Pace::Full);
            match readiness.wait_for(|readiness| *readiness != Readiness::Checking).await.as_deref()
            {
                Ok(Readiness::Hybrid) => None,
                Ok(Readiness::Lexical(why)) => why.clone().or(Some("there are no tools".into())),
                _ => Some("the tools are not indexed yet; the first search does that".into()),
            }
        }
    };
    Ranking { ranking: if reason.is_none() { "hybrid" } else { "lexical" }, model, reason }
}
