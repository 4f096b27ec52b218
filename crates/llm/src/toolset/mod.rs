//! A request's tools as the backend sees them. Requests with the same tools share one [`Toolset`].

mod build;
mod built_ins;
mod listing;
mod loading;
mod naming;

use std::str::FromStr;
use std::sync::Arc;

pub(crate) use build::Recipe;
use foldhash::HashMap;
pub(crate) use loading::Loaded;
use toolscout_engine::Snapshot;
use toolscout_json::{ObjectWriter, Raw};
use toolscout_search::{Catalog, Entry, ToolId};

use crate::{Call, Declared, Dialect, Group, Style, Target};

/// How a tool that a search has found reaches the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Load {
    /// As text, to be called through one fixed tool, so that `tools` never changes.
    #[default]
    Wrap,
    /// At the end of `tools`.
    Append,
    /// As a reference that the backend expands.
    Native,
}

impl FromStr for Load {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "wrap" => Ok(Self::Wrap),
            "append" => Ok(Self::Append),
            "native" => Ok(Self::Native),
            _ => Err("expected wrap, append or native".into()),
        }
    }
}

/// A declared tool and its place.
#[derive(Clone)]
pub(crate) struct Known {
    pub declared: Declared,
    /// What the model calls it.
    pub name: Arc<str>,
    server: String,
    bare_name: String,
    pub is_deferred: bool,
    /// Whether it is of a kind that cannot be deferred.
    must_stay: bool,
    entry: Option<ToolId>,
}

pub(crate) struct Toolset {
    pub dialect: Dialect,
    pub load: Load,
    tools: Vec<Known>,
    by_name: HashMap<Arc<str>, usize>,
    by_target: HashMap<Target, usize>,
    /// The deferred tools.
    pub snapshot: Arc<Snapshot>,
    /// The search tool that the client knows nothing of.
    pub search: Option<Arc<str>>,
    pub wrapper: Option<Arc<str>>,
    defers: bool,
    /// The name and the JSON of each tool that the backend is always shown.
    fixed: Vec<(Arc<str>, String)>,
    /// Whether the backend gets the client's tools, and so the client can get the backend's reply.
    pub is_plain: bool,
}

impl Toolset {
    fn new(dialect: Dialect, load: Load, tools: Vec<Known>, snapshot: Snapshot) -> Self {
        let grouped = tools.iter().zip(0..).filter(|(tool, _)| tool.declared.group.is_some());
        Self {
            dialect,
            load,
            by_name: tools
                .iter()
                .map(|tool| tool.name.clone())
                .zip(0..)
                .filter(|(name, _)| !name.is_empty())
                .collect(),
            by_target: grouped.map(|(tool, at)| (tool.declared.target(), at)).collect(),
            tools,
            snapshot: Arc::new(snapshot),
            search: None,
            wrapper: None,
            defers: false,
            fixed: Vec::new(),
            is_plain: false,
        }
    }

    pub fn catalog(&self) -> &Catalog {
        self.snapshot.catalog()
    }

    pub fn named(&self, name: &str) -> Option<&Known> {
        self.by_name.get(name).map(|&at| &self.tools[at])
    }

    pub fn find(&self, target: &Target) -> Option<&Known> {
        match target.group.is_empty() {
            true => self.named(&target.name),
            false => self.by_target.get(target).map(|&at| &self.tools[at]),
        }
    }

    /// The tool that `target` names, or all those of its group.
    pub fn find_all(&self, target: &Target) -> Vec<&Known> {
        match target.name.is_empty() {
            true => {
                let is_its = |group: &Arc<Group>| group.name == target.group;
                self.tools
                    .iter()
                    .filter(|tool| tool.declared.group.as_ref().is_some_and(is_its))
                    .collect()
            }
            false => self.find(target).into_iter().collect(),
        }
    }

    pub fn entry(&self, tool: &Known) -> Option<&Entry> {
        tool.entry.map(|id| &self.catalog()[id])
    }

    pub fn has(&self, style: Style) -> bool {
        self.tools.iter().any(|tool| tool.declared.style == style)
    }

    /// Whether searches run here, so that a tool unknown here is unknown to the client too.
    pub fn searches(&self) -> bool {
        self.search.is_some() || self.has(Style::HostedSearch)
    }

    /// What the model calls the client's `target`, even if that has gone.
    pub fn name_of(&self, target: &Target, style: Style) -> String {
        let named =
            self.find(target).filter(|tool| !style.is_search() || tool.declared.style == style);
        let search =
            || self.tools.iter().find(|tool| style.is_search() && tool.declared.style == style);
        named
            .or_else(search)
            .map_or_else(|| naming::flattened(target, style), |tool| tool.name.to_string())
    }

    /// The client's `call` as the model would have made it.
    pub fn lowered(&self, call: &Call) -> Call {
        if call.style == Style::Opaque {
            return call.clone();
        }
        let name = self.name_of(&call.tool, call.style);
        let is_listed = self.named(&name).is_some_and(|tool| !tool.is_deferred);
        let (name, arguments) = match &self.wrapper {
            Some(wrapper) if !is_listed && name != **wrapper => {
                let inner = ObjectWriter::new().string("name", &name);
                let inner = match Raw::parse(&call.arguments) {
                    Ok(arguments) => inner.raw("arguments", arguments),
                    Err(_) => inner.string("arguments", &call.arguments),
                };
                (wrapper.to_string(), inner.finish())
            }
            _ => (name, call.arguments.clone()),
        };
        Call { tool: Target::named(name), arguments, style: Style::Function, ..call.clone() }
    }

    /// About how much memory it holds, once its index is built.
    pub fn weight(&self) -> u64 {
        let bytes = |tool: &Known| {
            512 + 2 * tool.declared.json.len()
                + 3 * (tool.declared.description.len() + tool.declared.schema.len())
        };
        1024 + self.tools.iter().map(bytes).sum::<usize>() as u64
    }
}
