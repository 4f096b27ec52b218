//! Which tools the model is shown. Those that it has found follow from the history alone.

use std::collections::HashSet;

use toolscout_engine::off_thread;
use toolscout_gateway::servers_instructions;
use toolscout_json::Object;
use toolscout_llm::{Declared, Kind, Message as Said, Target};
use toolscout_search::inputs::{SEARCH_SCHEMA, SEARCH_TEXT};
use toolscout_search::{Entry, Outage, SEARCH_TOOLS, definition, estimate_tokens, overview};

use super::Shared;
use crate::Message;
use crate::toolbox::WAIT_TOOL;

const OVERVIEW_LEAD: &str = "Tools, named server__tool:\n";
const WAIT_TEXT: &str = "Wait for the MCP servers that were not ready, after which their tools join yours. At the start:\n";

/// Decided before the first turn, and kept: a change would break the prompt cache.
pub(super) struct Layout {
    pub defers: bool,
    /// The tool that searches, or the one that waits for servers.
    own: Option<Declared>,
}

impl Layout {
    pub async fn decide(agent: &Shared) -> Self {
        let engine = agent.toolbox.engine();
        let decision = engine.decide_deferral();
        let defers = match agent.first_wait {
            Some(wait) => tokio::time::timeout(wait, decision).await.ok(),
            None => Some(decision.await),
        };
        let has_tools = engine.snapshot().catalog().servers().next().is_some();
        let defers = defers.or_else(|| engine.defers()).unwrap_or(true) && has_tools;
        if defers {
            engine.prepare();
        }
        let mut layout = Self { defers, own: None };
        layout.describe(agent).await;
        layout
    }

    /// Writes our own tool from what is known of the servers now.
    pub async fn describe(&mut self, agent: &Shared) {
        let engine = agent.toolbox.engine();
        self.own = if self.defers {
            let (snapshot, budget) = (engine.snapshot(), engine.config().settings.overview_tokens);
            let tokens = budget.saturating_sub(estimate_tokens(SEARCH_TEXT));
            let lines = off_thread(move || overview(snapshot.catalog(), tokens, usize::MAX)).await;
            let lead = if lines.is_empty() { "" } else { OVERVIEW_LEAD };
            let text = [SEARCH_TEXT, lead, &lines].concat();
            Some(Declared::function(SEARCH_TOOLS, &text, SEARCH_SCHEMA))
        } else {
            let outages = Outage::describe(&engine.outages());
            (!outages.is_empty())
                .then(|| Declared::function(WAIT_TOOL, &[WAIT_TEXT, &outages].concat(), ""))
        };
    }

    fn is_loaded(&self, entry: &Entry) -> bool {
        !self.defers || entry.policy().always_load
    }

    pub fn announcement(&self, agent: &Shared) -> Message {
        let snapshot = agent.toolbox.engine().snapshot();
        let loaded = snapshot.catalog().entries().iter().filter(|entry| self.is_loaded(entry));
        Message::Init {
            tool_search: self.defers,
            loaded: loaded.map(|entry| entry.name().to_owned()).collect(),
            outages: agent.toolbox.outages(),
        }
    }

    pub fn tools(&self, agent: &Shared, history: &[Said]) -> Vec<Declared> {
        let snapshot = agent.toolbox.engine().snapshot();
        let (catalog, mut seen) = (snapshot.catalog(), HashSet::new());
        let loaded = catalog.entries().iter().filter(|entry| self.is_loaded(entry));
        let found = loads(history).filter_map(|tool| catalog.named(&tool.name));
        let found = found.filter(|&id| !self.is_loaded(&catalog[id]) && seen.insert(id));
        let found = found.map(|id| declared(&catalog[id]).found());
        self.own.iter().cloned().chain(loaded.map(declared)).chain(found).collect()
    }

    /// With search on, a server's instructions come with its tools.
    pub fn system_prompt(&self, agent: &Shared) -> String {
        let behaviour = &agent.behaviour;
        let mut prompt = [&*behaviour.system_prompt, &behaviour.addition].concat();
        if !self.defers {
            let instructions = servers_instructions(agent.toolbox.engine().snapshot().catalog());
            if !instructions.is_empty() {
                prompt.extend(["\n\nInstructions from MCP servers:\n", &instructions]);
            }
        }
        prompt.trim().to_owned()
    }
}

/// The tools that the searches in `history` have found.
pub(super) fn loads(history: &[Said]) -> impl Iterator<Item = &Target> {
    history.iter().flat_map(|said| &said.parts).flat_map(|part| match &part.kind {
        Kind::Outcome(outcome) => &outcome.loads[..],
        _ => &[],
    })
}

/// From the definition that the gateway would list, with its schema mended and no hidden text.
fn declared(entry: &Entry) -> Declared {
    let definition = definition(entry);
    let tool = Object::trusted(&definition);
    let description = tool.str("description").or(tool.str("title")).unwrap_or_default();
    let schema = tool.get("inputSchema").map(|schema| schema.compact()).unwrap_or_default();
    Declared::function(entry.name(), &description, &schema)
}
