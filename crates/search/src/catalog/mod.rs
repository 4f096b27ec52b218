//! Which tools exist, and which one a name means.

pub mod file;
pub mod names;
mod server;
mod suggest;
mod tool;

use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt, HashSet};
pub use server::Server;
pub use tool::{MalformedTool, Tool};

use crate::render::Shown;

/// A tool's place in one [`Catalog`].
pub type ToolId = usize;

/// What the user has decided about a tool.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// A denied tool is left out of the catalog.
    pub denied: bool,
    pub always_load: bool,
    pub read_only: bool,
    /// Its claim to be read-only is not believed, and is kept from clients too.
    pub is_doubted: bool,
    /// Search text on top of the tool's own.
    pub search_hint: Option<Box<str>>,
    /// The tool that runs it, where that is not one of the gateway's two.
    pub caller: Option<Arc<str>>,
}

impl Policy {
    /// What holds for `tool` when the user has said nothing.
    pub fn of(tool: &Tool) -> Self {
        Self {
            always_load: tool.always_load() == Some(true),
            read_only: tool.claims_read_only(),
            ..Self::default()
        }
    }
}

/// A tool as the catalog offers it.
#[derive(Clone, Debug)]
pub struct Entry {
    name: Arc<str>,
    server: Arc<Server>,
    tool: Arc<Tool>,
    policy: Policy,
    shown: OnceLock<Box<Shown>>,
}

impl Entry {
    fn new(name: Arc<str>, server: Arc<Server>, tool: Arc<Tool>, policy: Policy) -> Self {
        Self { name, server, tool, policy, shown: OnceLock::new() }
    }

    pub(crate) fn shown(&self) -> &Shown {
        self.shown.get_or_init(Box::default)
    }

    /// The unique, portable name: `server__tool` where that will do.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    pub fn tool(&self) -> &Arc<Tool> {
        &self.tool
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The user's search hint, then the tool's own.
    pub fn hints(&self) -> impl Iterator<Item = &str> {
        let hints = [self.policy.search_hint.as_deref().unwrap_or(""), self.tool.search_hint()];
        hints.into_iter().filter(|hint| !hint.is_empty())
    }
}

/// What a name turned out to mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    Tool(ToolId),
    Ambiguous(Vec<ToolId>),
    Denied,
    Unknown,
}

/// An immutable set of servers and the tools of theirs that may be used.
#[derive(Debug, Default)]
pub struct Catalog {
    servers: Vec<(Arc<Server>, Range<ToolId>)>,
    entries: Vec<Entry>,
    by_name: HashMap<Arc<str>, ToolId>,
    /// The looser spellings: a bare name, or `server__tool` where that is not the name.
    by_alias: OnceLock<HashMap<Box<str>, Vec<ToolId>>>,
    denied: HashSet<Arc<str>>,
}

impl Catalog {
    pub fn new(servers: Vec<Arc<Server>>) -> Self {
        Self::with_policy(servers, |_, tool, _| Policy::of(tool))
    }

    /// Asks `policy` about each tool, given its server, itself and its name in the catalog.
    pub fn with_policy(
        servers: Vec<Arc<Server>>,
        mut policy: impl FnMut(&Server, &Tool, &str) -> Policy,
    ) -> Self {
        let tools =
            servers.iter().flat_map(|server| server.tools.iter().map(move |it| (server, it)));
        let all_joined: Vec<Arc<str>> = tools
            .clone()
            .map(|(server, it)| names::joined(&server.name, it.name()).into())
            .collect();
        // Denied tools count here too: no rule may change what another tool is called.
        let mut claims = HashMap::<&str, u32>::with_capacity(all_joined.len());
        let bare = tools.filter(|(server, _)| server.is_unprefixed).map(|(_, tool)| tool.name());
        for name in all_joined.iter().map(AsRef::as_ref).chain(bare) {
            *claims.entry(name).or_default() += 1;
        }
        let mut catalog = Self {
            entries: Vec::with_capacity(all_joined.len()),
            by_name: HashMap::with_capacity(all_joined.len()),
            ..Self::default()
        };
        let mut all_joined = all_joined.iter();
        for server in &servers {
            let first = catalog.entries.len();
            for (tool, joined) in server.tools.iter().zip(&mut all_joined) {
                let may_stay = || claims[tool.name()] == 1 && names::may_stand_alone(tool.name());
                let name = if server.is_unprefixed && may_stay() {
                    tool.name().into()
                } else if claims[&**joined] == 1 && names::is_portable(joined) {
                    joined.clone()
                } else {
                    catalog.unclaimed_name(&server.name, tool.name(), &claims).into()
                };
                let policy = policy(server, tool, &name);
                if policy.denied {
                    catalog.denied.extend([name, joined.clone()]);
                } else {
                    let (server, tool) = (server.clone(), tool.clone());
                    catalog.add(Entry::new(name, server, tool, policy));
                }
            }
            catalog.servers.push((server.clone(), first..catalog.entries.len()));
        }
        catalog
    }

    /// For tools that have unique names already. `describe` gives each one's, with its policy.
    pub fn with_names(
        servers: Vec<Arc<Server>>,
        mut describe: impl FnMut(&Server, &Tool) -> (Arc<str>, Policy),
    ) -> Self {
        let mut catalog = Self::default();
        for server in servers {
            let first = catalog.entries.len();
            for tool in &server.tools {
                let (name, policy) = describe(&server, tool);
                let entry = Entry::new(name, server.clone(), tool.clone(), policy);
                catalog.add(entry);
            }
            catalog.servers.push((server, first..catalog.entries.len()));
        }
        catalog
    }

    /// A tool can be named, by chance or on purpose, just like another's suffixed name.
    fn unclaimed_name(&self, server: &str, tool: &str, claims: &HashMap<&str, u32>) -> String {
        let mut salted = tool.to_owned();
        loop {
            let name = names::suffixed(server, &salted);
            if !claims.contains_key(name.as_str()) && !self.by_name.contains_key(name.as_str()) {
                return name;
            }
            salted.push('_');
        }
    }

    fn add(&mut self, entry: Entry) {
        self.by_name.insert(entry.name.clone(), self.entries.len());
        self.entries.push(entry);
    }

    /// Built on first use, since the first list has no need of it.
    pub(crate) fn aliases(&self) -> &HashMap<Box<str>, Vec<ToolId>> {
        self.by_alias.get_or_init(|| {
            let mut aliases = HashMap::<_, Vec<_>>::with_capacity(self.entries.len());
            for (id, entry) in self.entries.iter().enumerate() {
                aliases.entry(entry.tool.name().into()).or_default().push(id);
                let joined = names::joined(&entry.server.name, entry.tool.name());
                if joined != entry.name() && joined != entry.tool.name() {
                    aliases.entry(joined.into()).or_default().push(id);
                }
            }
            aliases
        })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Each server, with the ids of its tools.
    pub fn servers(&self) -> impl ExactSizeIterator<Item = (&Server, Range<ToolId>)> + Clone {
        self.servers.iter().map(|(server, tools)| (server.as_ref(), tools.clone()))
    }

    /// The tool that has exactly this name.
    pub fn named(&self, name: &str) -> Option<ToolId> {
        self.by_name.get(name).copied()
    }

    /// Accepts `server__tool`, `mcp__server__tool` and a bare name that only one tool has.
    pub fn resolve(&self, name: &str) -> Resolution {
        let spellings = [Some(name), name.strip_prefix(names::CLIENT_PREFIX)];
        for name in spellings.into_iter().flatten() {
            if let Some(id) = self.named(name) {
                return Resolution::Tool(id);
            }
            if self.denied.contains(name) {
                return Resolution::Denied;
            }
            match self.aliases().get(name).map(Vec::as_slice) {
                Some(&[id]) => return Resolution::Tool(id),
                Some(ids) => return Resolution::Ambiguous(ids.to_vec()),
                None => {}
            }
        }
        Resolution::Unknown
    }

    /// The tool that `server` calls `tool`.
    pub fn find(&self, server: &str, tool: &str) -> Option<ToolId> {
        let ids = self.aliases().get(tool)?;
        ids.iter()
            .copied()
            .find(|&id| self[id].server.name == server && self[id].tool.name() == tool)
    }
}

impl Index<ToolId> for Catalog {
    type Output = Entry;

    fn index(&self, id: ToolId) -> &Entry {
        &self.entries[id]
    }
}
