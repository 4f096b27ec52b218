//! Decides what a request needs, and keeps what requests share.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashSet;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use toolscout_config::{Config, Folders, Settings};
use toolscout_engine::{Engine, Pace, off_thread};
use toolscout_json::{Raw, nests_deeper_than};

use crate::connector::Connectors;
use crate::history::Memory;
use crate::toolset::{Recipe, Toolset};
use crate::{Dialect, Exchange, Failure, Load, Request, Style};

/// Room for a few catalogs of 10,000 tools, or dozens of ordinary ones.
const TOOLSET_BYTES: u64 = 256 << 20;
const TOOLSETS: usize = 32;

/// Stands between clients and one plain backend.
pub struct Bridge {
    /// Has no servers. It searches each request's tools.
    pub(crate) engine: Arc<Engine>,
    pub(crate) memory: Memory,
    connectors: Connectors,
    toolsets: Cache<blake3::Hash, Arc<Toolset>, Size>,
    load: Load,
}

/// What to do with a request.
pub enum Plan<'a> {
    /// Send it as it came, and relay the response.
    Relay,
    /// Send this body instead, and relay the response.
    Rewrite(String),
    Run(Box<Exchange<'a>>),
}

#[derive(Clone)]
struct Size;

impl Weighter<blake3::Hash, Arc<Toolset>> for Size {
    /// The largest toolset must still fit, and small ones must not pile up.
    fn weight(&self, _: &blake3::Hash, toolset: &Arc<Toolset>) -> u64 {
        toolset.weight().clamp(TOOLSET_BYTES / 1024, TOOLSET_BYTES / 2)
    }
}

impl Bridge {
    /// Starts no server. The remote servers of `config` are those that requests may name.
    pub fn new(config: Config, folders: &Folders, load: Load) -> Self {
        let without_servers = Config { servers: Vec::new(), ..config.clone() };
        Self {
            engine: Engine::start(without_servers, folders, Vec::new()),
            memory: Memory::default(),
            connectors: Connectors::new(config, folders),
            toolsets: Cache::with_weighter(TOOLSETS, TOOLSET_BYTES, Size),
            load,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.engine.config().settings
    }

    /// Whether a request can make it call MCP servers, with the config's credentials.
    pub fn reaches_servers(&self) -> bool {
        self.connectors.has_servers()
    }

    /// `caller` keeps what is remembered of one caller's conversations from all others.
    pub async fn plan<'a>(
        &'a self,
        mut request: Request<'a>,
        caller: &[u8],
    ) -> Result<Plan<'a>, Failure> {
        let limit = self.settings().limits.nesting;
        let is_too_deep = |(key, value): (&str, Raw<'_>)| {
            key != "tools" && nests_deeper_than(value.text(), limit.saturating_sub(1))
        };
        if request.body.iter().any(is_too_deep) {
            return Err(too_deep(limit));
        }
        let connected = self.connectors.connect(&mut request).await?;
        let toolset = self.toolset(&request, self.load).await?;
        let is_native = toolset.load == Load::Native;
        let takes_system_roles = is_native || request.dialect != Dialect::Messages;
        let is_plain = toolset.is_plain
            && request.toolsets.is_empty()
            && request.has_plain_history(takes_system_roles);
        let needs_us = toolset.searches() || !request.toolsets.is_empty();
        // Such a backend understands all of OpenAI's request, and stored state of either kind.
        let is_understood = is_native
            && !needs_us
            && !request.expects_tools
            && (request.dialect == Dialect::Responses || request.held_by.is_some());
        let previous = request.body.str("previous_response_id");
        if previous.is_some_and(|id| self.memory.dead_ends.get(&*id).is_some()) {
            return Err(Failure::invalid(
                "previous_response_id names a response in which the model used toolscout's own tools, so the backend cannot go on from it. Send the whole conversation, or start one with store: true, which toolscout does not defer.",
            ));
        }
        if is_plain || is_understood {
            return Ok(Plan::Relay);
        }
        if let Some(field) = request.held_by {
            let code = if field == "thread" { "thread_unsupported_request: " } else { "" };
            return Err(Failure::invalid(format!(
                "{code}{field} keeps part of the conversation from toolscout, which needs all of it to search, load or rename tools. Leave {field} out, and send the whole conversation."
            )));
        }
        let mut removed = HashSet::default();
        for (is_addition, target) in request.changes() {
            for tool in toolset.find_all(target) {
                let _ = if is_addition {
                    removed.remove(&tool.name)
                } else {
                    removed.insert(tool.name.clone())
                };
            }
        }
        let can_relay_reply = toolset.is_plain && removed.is_empty() && request.toolsets.is_empty();
        let exchange = Exchange::new(self, request, toolset, connected, removed, caller);
        Ok(match can_relay_reply {
            true => Plan::Rewrite(exchange.first_body()),
            false => Plan::Run(Box::new(exchange)),
        })
    }

    /// For a caller that keeps the history itself, and so has nothing to relay.
    pub async fn exchange<'a>(
        &'a self,
        mut request: Request<'a>,
        load: Load,
        caller: &[u8],
    ) -> Result<Exchange<'a>, Failure> {
        let connected = self.connectors.connect(&mut request).await?;
        let toolset = self.toolset(&request, load).await?;
        Ok(Exchange::new(self, request, toolset, connected, HashSet::default(), caller))
    }

    async fn toolset(&self, request: &Request<'_>, load: Load) -> Result<Arc<Toolset>, Failure> {
        let (dialect, expects_tools) = (request.dialect, request.expects_tools);
        let load = if dialect == Dialect::Chat && load == Load::Native { Load::Wrap } else { load };
        let may_defer = request.may_defer && request.held_by.is_none();
        let added: Vec<_> = request
            .changes()
            .filter(|(is_addition, _)| *is_addition)
            .map(|(_, target)| target.clone())
            .collect();
        let mut key = Digest::default();
        (dialect, load, may_defer, expects_tools, &request.chosen, &added, request.tools().text())
            .hash(&mut key);
        for tool in &request.more_tools {
            (
                &tool.group,
                &tool.name,
                &tool.description,
                &tool.schema,
                &tool.examples,
                &tool.json,
                tool.is_deferred,
                tool.is_late,
            )
                .hash(&mut key);
        }
        let build = async {
            let (listed, more, chosen) =
                (request.tools().to_string(), request.more_tools.clone(), request.chosen.clone());
            let recipe =
                Recipe { dialect, load, listed, more, chosen, added, may_defer, expects_tools };
            let config = self.engine.config().clone();
            let toolset = Arc::new(off_thread(move || recipe.build(&config.settings)).await?);
            if toolset.search.is_some() || toolset.has(Style::HostedSearch) {
                // The index and the vectors are made while the model reads the prompt.
                self.engine.prepare_search_in(&toolset.snapshot, Pace::Background);
            }
            Ok(toolset)
        };
        self.toolsets.get_or_insert_async(&key.0.finalize(), build).await
    }
}

pub(crate) fn too_deep(limit: usize) -> Failure {
    Failure::invalid(format!("The request nests deeper than {limit} levels (limits.nesting)."))
}

/// A key that no caller can make collide with another's.
#[derive(Default)]
struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.count()
    }
}
