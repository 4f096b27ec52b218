//! Decides which of a request's tools the backend is shown, and what stands in for the rest.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use toolscout_config::{Settings, ToolName};
use toolscout_engine::{Snapshot, violations};
use toolscout_json::nests_deeper_than;
use toolscout_search::{CALL_TOOL, Catalog, Policy, SEARCH_TOOLS, Server, names};

use super::built_ins::{is_built_in, is_gateway_tool};
use super::naming::{name_tools, own_name};
use super::{Known, Load, Toolset};
use crate::{Declared, Dialect, Failure, Style, Target};

/// Claude Code sends this deferred tool in every request, for the API's sake alone.
const PLACEHOLDER: &str = "DeferredToolPlaceholder";

/// All that a toolset depends on, besides the settings.
pub(crate) struct Recipe {
    pub dialect: Dialect,
    pub load: Load,
    /// The request's `tools`, as JSON.
    pub listed: String,
    pub more: Vec<Declared>,
    pub chosen: Vec<Target>,
    /// The tools that the conversation switches on.
    pub added: Vec<Target>,
    pub may_defer: bool,
    pub expects_tools: bool,
}

impl Recipe {
    pub fn build(mut self, settings: &Settings) -> Result<Toolset, Failure> {
        if nests_deeper_than(&self.listed, settings.limits.nesting.saturating_sub(1)) {
            return Err(crate::bridge::too_deep(settings.limits.nesting));
        }
        let mut declared = self.dialect.wire().read_tools(&self.listed)?;
        declared.append(&mut self.more);
        if declared.len() > settings.limits.tools {
            return Err(Failure::invalid(format!(
                "tools: there are more than {} (limits.tools).",
                settings.limits.tools
            )));
        }
        let has_placeholder =
            declared.extract_if(.., |tool| tool.is_deferred && tool.name == PLACEHOLDER).count()
                > 0;
        let added: HashSet<_> = self.added.iter().collect();
        for tool in declared.iter_mut().filter(|tool| tool.is_deferred) {
            tool.is_late |= has_placeholder || tool.is_among(&added);
        }
        let mut tools = name_tools(declared)?;
        let has_search = tools.iter().any(|tool| tool.declared.style.is_search());
        let client_searches = has_search
            || has_placeholder
            || self.expects_tools
            || tools.iter().any(|tool| tool.is_deferred && !tool.declared.is_late);

        let wrapper = own_name(&tools, CALL_TOOL, "use_tool");
        let mut search = None;
        let mut catalog = None;
        if self.may_defer && !client_searches {
            let mut trial = tools.clone();
            let name = own_name(&tools, SEARCH_TOOLS, "find_tools");
            defer_candidates(&mut trial);
            let tried = self.catalog(&mut trial, &wrapper, settings)?;
            let has_candidates = tried.entries().iter().any(|entry| !entry.policy().always_load);
            if has_candidates
                && settings.proxy_tool_search.decide(&tried, true, settings.context_window)
                    == Some(true)
            {
                (tools, search, catalog) = (trial, Some(name), Some(tried));
            }
        }
        let catalog = match catalog {
            Some(catalog) => catalog,
            None => self.catalog(&mut tools, &wrapper, settings)?,
        };
        let defers = client_searches || !catalog.entries().is_empty();
        if defers {
            tools.iter().try_for_each(|tool| check_examples(&tool.declared))?;
        }
        let wrapper = (defers && self.load == Load::Wrap).then_some(wrapper);
        let mut toolset = Toolset::new(self.dialect, self.load, tools, Snapshot::of(catalog));
        (toolset.search, toolset.wrapper, toolset.defers) = (search, wrapper, defers);
        toolset.list(settings.overview_tokens);
        Ok(toolset)
    }

    /// The catalog of the deferred `tools`. Those that must not be deferred are loaded on the way.
    fn catalog(
        &self,
        tools: &mut [Known],
        wrapper: &Arc<str>,
        settings: &Settings,
    ) -> Result<Catalog, Failure> {
        let mut servers = Vec::<(Server, Vec<(usize, Policy)>)>::new();
        let mut positions = HashMap::<String, usize>::default();
        let chosen: HashSet<_> = self.chosen.iter().collect();
        for (at, known) in tools.iter_mut().enumerate().filter(|(_, known)| known.is_deferred) {
            let tool = match known.declared.as_tool(&known.bare_name) {
                Ok(tool) => tool,
                Err(malformed) if known.declared.is_deferred => {
                    return Err(Failure::invalid(format!("tools: {}", malformed.refusal())));
                }
                Err(_) => {
                    known.is_deferred = false;
                    continue;
                }
            };
            let name =
                ToolName { server: &known.server, tool: &known.bare_name, listed: &known.name };
            let own = settings.policy(name, &tool, None, false);
            let is_chosen =
                known.declared.is_among(&chosen) || chosen.contains(&Target::named(&*known.name));
            if is_chosen
                || !known.declared.is_late && (own.always_load || is_gateway_tool(&known.name))
            {
                known.is_deferred = false;
                continue;
            }
            let position = *positions.entry(known.server.clone()).or_insert_with(|| {
                let instructions =
                    known.declared.group.as_ref().map(|group| group.description.clone());
                let server = Server {
                    name: known.server.clone(),
                    instructions: instructions.unwrap_or_default(),
                    ..Server::default()
                };
                servers.push((server, Vec::new()));
                servers.len() - 1
            });
            // To a catalog, a tool that came late is a loaded one: the overview leaves it out.
            let policy = Policy {
                always_load: known.declared.is_late,
                search_hint: own.search_hint,
                caller: Some(wrapper.clone()),
                ..Policy::default()
            };
            servers[position].0.tools.push(Arc::new(tool));
            servers[position].1.push((at, policy));
        }
        let (servers, policies): (Vec<_>, Vec<_>) =
            servers.into_iter().map(|(server, own)| (Arc::new(server), own)).unzip();
        let mut policies = policies.into_iter().flatten().enumerate();
        Ok(Catalog::with_names(servers, |_, _| {
            let (id, (at, policy)) = policies.next().unwrap_or_default();
            tools[at].entry = Some(id);
            (tools[at].name.clone(), policy)
        }))
    }
}

/// Where a request marks its MCP tools, the others are the client's own.
fn defer_candidates(tools: &mut [Known]) {
    let mark = |tool: &Known| match &tool.declared.group {
        _ if tool.name.starts_with(names::CLIENT_PREFIX)
            || tool.declared.style == Style::Connector =>
        {
            2
        }
        Some(_) => 1,
        None => 0,
    };
    let clearest = tools.iter().map(mark).max().unwrap_or_default();
    for tool in tools.iter_mut().filter(|tool| !tool.must_stay && mark(tool) == clearest) {
        tool.is_deferred |= clearest == 2 || !is_built_in(&tool.declared.name);
    }
}

fn check_examples(tool: &Declared) -> Result<(), Failure> {
    match tool.examples.iter().find_map(|example| violations(tool.schema(), example)) {
        Some(reasons) => Err(Failure::invalid(format!(
            "tools: one of the input_examples of {:?} breaks its schema:\n{reasons}",
            tool.name
        ))),
        None => Ok(()),
    }
}
