use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use toolscout_search::{
    Answer, AnswerBudget, CALL_TOOL, Catalog, Policy, Query, Server, Tool, catalog_file,
};

use crate::results::Answerable;
use crate::{Definition, Error, Results};

/// Tool definitions in, ranked hits out. It is synchronous, and threads can search it at once.
///
/// A change is cheap. The first search after any number of them builds the ranking again, in time
/// linear in the size of the index. Results do not depend on the order of the changes.
///
/// ```
/// use toolscout::{Definition, Index};
///
/// let mut index = Index::new();
/// index.add(Definition::new("post_message", "Post a message to a channel").server("chat"))?;
/// index.add_json(r#"[{"name": "refund", "description": "Give a customer their money back"}]"#)?;
/// index.prepare()?;
/// assert_eq!(index.search("posting to channels", 5)?.hits()[0].tool.name(), "chat__post_message");
///
/// assert!(index.remove("", "refund"));
/// assert_eq!(index.len(), 1);
/// assert_eq!(index.remove_server("chat"), 1);
/// assert!(index.is_empty());
/// # Ok::<(), toolscout::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Index {
    groups: BTreeMap<String, Group>,
    #[cfg(feature = "meaning")]
    encoder: Option<crate::Encoder>,
    built: OnceLock<Result<Arc<toolscout_search::Index>, String>>,
}

/// The tools of one server. It has at least one.
#[derive(Clone, Default)]
struct Group {
    instructions: String,
    tools: BTreeMap<String, Arc<Tool>>,
}

struct Searched {
    index: Arc<toolscout_search::Index>,
    results: toolscout_search::Results,
    limit: usize,
}

impl Index {
    /// An index with no tools, which ranks by words.
    pub fn new() -> Self {
        Self::default()
    }

    /// An index of the tools that [`add_json`](Self::add_json) reads from `json`.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let mut index = Self::new();
        index.add_json(json).map(|()| index)
    }

    /// Adds a tool, in place of any that has its server and its name.
    pub fn add(&mut self, definition: Definition) -> Result<(), Error> {
        self.insert(&definition.server, Arc::new(definition.parse()?));
        Ok(())
    }

    /// Adds the tools of an MCP `tools/list` result, an Anthropic or OpenAI `tools` array, or a
    /// catalog file. If one of them is malformed, none is added.
    pub fn add_json(&mut self, json: &str) -> Result<(), Error> {
        let mut malformed = None;
        let servers = catalog_file::read(json, |_, tool| {
            malformed.get_or_insert(tool);
        });
        let servers = servers.map_err(|error| match error {
            catalog_file::Error::Syntax(why) => Error::Definition(format!("invalid JSON: {why}")),
            other => Error::Definition(other.to_string()),
        })?;
        malformed.map_or(Ok(()), |tool| Err(Error::malformed(&tool)))?;
        for server in servers {
            server.tools.iter().for_each(|tool| self.insert(&server.name, tool.clone()));
            let group = self.groups.get_mut(&server.name);
            if let Some(group) = group.filter(|_| !server.instructions.is_empty()) {
                group.instructions.clone_from(&server.instructions);
                self.built.take();
            }
        }
        Ok(())
    }

    fn insert(&mut self, server: &str, tool: Arc<Tool>) {
        self.groups.entry(server.into()).or_default().tools.insert(tool.name().into(), tool);
        self.built.take();
    }

    /// Removes the tool that `server` calls `name`, and says whether there was one. A tool of no
    /// server has the server `""`.
    pub fn remove(&mut self, server: &str, name: &str) -> bool {
        let Some(group) = self.groups.get_mut(server) else { return false };
        if group.tools.remove(name).is_none() {
            return false;
        }
        if group.tools.is_empty() {
            self.groups.remove(server);
        }
        self.built.take();
        true
    }

    /// Removes every tool of `server`, and says how many there were.
    pub fn remove_server(&mut self, server: &str) -> usize {
        let Some(group) = self.groups.remove(server) else { return 0 };
        self.built.take();
        group.tools.len()
    }

    /// How many tools it has.
    pub fn len(&self) -> usize {
        self.groups.values().map(|group| group.tools.len()).sum()
    }

    /// Whether it has no tools.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Ranks by meaning too from now on. See [`Encoder`](crate::Encoder) for an example.
    #[cfg(feature = "meaning")]
    pub fn set_encoder(&mut self, encoder: crate::Encoder) {
        self.encoder = Some(encoder);
        self.built.take();
    }

    /// Does now what the next search would otherwise wait for.
    pub fn prepare(&self) -> Result<(), Error> {
        self.built().map(|index| index.prepare())
    }

    /// The best `limit` tools for `query`. `select:` and a lone `+word` give all that they name.
    ///
    /// | Query | Finds |
    /// |---|---|
    /// | `send a message` | The tools that fit best |
    /// | `select:a,b` | Those tools, by name |
    /// | `+slack send` | The best among those with `slack` in their server or name |
    /// | `regex:PATTERN` | Those that a Python regular expression matches |
    pub fn search(&self, query: &str, limit: usize) -> Result<Results, Error> {
        let index = self.built()?.clone();
        let results = index.search(&Query::parse(query), limit.saturating_add(Answer::RUNNERS_UP));
        Results::new(Searched { index, results, limit })
    }

    fn built(&self) -> Result<&Arc<toolscout_search::Index>, Error> {
        self.built.get_or_init(|| self.build()).as_ref().map_err(|why| Error::Encoder(why.clone()))
    }

    fn build(&self) -> Result<Arc<toolscout_search::Index>, String> {
        let servers = self.groups.iter().map(|(name, group)| {
            Arc::new(Server {
                name: name.clone(),
                instructions: group.instructions.clone(),
                tools: group.tools.values().cloned().collect(),
                ..Server::default()
            })
        });
        let caller = Some(Arc::from(CALL_TOOL));
        let catalog = Catalog::with_policy(servers.collect(), |_, tool, _| Policy {
            caller: caller.clone(),
            ..Policy::of(tool)
        });
        let index = toolscout_search::Index::new(Arc::new(catalog));
        #[cfg(feature = "meaning")]
        if let Some(encoder) = self.encoder.as_ref().filter(|_| !self.is_empty()) {
            encoder.give_meaning(&index)?;
        }
        Ok(Arc::new(index))
    }
}

impl Answerable for Searched {
    fn answer(&self) -> Answer<'_> {
        Answer {
            catalog: self.index.catalog(),
            results: &self.results,
            max_results: self.limit,
            budget: AnswerBudget::default(),
            outages: &[],
        }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").field("tools", &self.len()).finish_non_exhaustive()
    }
}
