//! What the user has seen and allowed of one server of one config file.
//!
//! The file has two lines of JSON: the little that every start needs, then each tool as it was first
//! seen or last approved. A tool that goes away stays pinned, or it could come back as another.

mod facts;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolscout_config::{Secrets, ServerConfig};
use toolscout_files::{Durability, replace};
use toolscout_json::{Object, Raw};
use toolscout_search::{Server, Tool};

pub use self::facts::Change;
use self::facts::Facts;
use crate::files::file_stem;

const VERSION: u32 = 1;

/// The first line.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trust {
    version: u32,
    /// The tools that were pinned without a claim to be read-only.
    not_read_only: BTreeSet<String>,
    /// The tools that were answered "always", by tenant.
    always: BTreeMap<String, BTreeSet<String>>,
    /// The file cannot be read, so no claim can be checked.
    #[serde(skip)]
    is_unknown: bool,
}

impl Trust {
    /// Whether `tool` claims to be read-only, and was not known as that.
    pub fn doubts(&self, tool: &Tool) -> bool {
        tool.claims_read_only() && (self.is_unknown || self.not_read_only.contains(tool.name()))
    }

    pub(crate) fn note_writers(&mut self, server: &Server) {
        self.not_read_only.extend(writers(server).map(String::from));
        // Marks that a write has failed, even for a server with no such tool.
        self.version = VERSION;
    }

    pub(crate) fn lacks_a_writer_of(&self, server: &Server) -> bool {
        writers(server).any(|tool| !self.not_read_only.contains(tool))
    }

    pub(crate) fn allow_always(&mut self, tenant: &str, tool: &str) {
        self.always.entry(tenant.into()).or_default().insert(tool.into());
    }

    pub(crate) fn always_allows(&self, tenant: &str, tool: &str) -> bool {
        self.always.get(tenant).is_some_and(|tools| tools.contains(tool))
    }
}

fn writers(server: &Server) -> impl Iterator<Item = &str> {
    server.tools.iter().filter(|tool| !tool.claims_read_only()).map(|tool| tool.name())
}

type Pinned = BTreeMap<String, Facts>;

#[derive(Clone)]
pub struct Pins {
    path: PathBuf,
    secrets: Secrets,
}

impl Pins {
    pub(crate) fn new(state_folder: &Path, server: &ServerConfig) -> Self {
        Self {
            path: state_folder.join("pins").join(file_stem(server) + ".jsonl"),
            secrets: server.secrets.clone(),
        }
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.exists()
    }

    /// What is stored, and what this process has failed to store.
    pub(crate) fn trust_with(&self, unsaved: &Trust) -> Trust {
        // The failure may have been damage past the first line.
        let stored = self.read(*unsaved != Trust::default());
        let mut trust =
            stored.map_or(Trust { is_unknown: true, ..Trust::default() }, |(trust, _)| trust);
        trust.not_read_only.extend(unsaved.not_read_only.iter().cloned());
        for (tenant, tools) in &unsaved.always {
            tools.iter().for_each(|tool| trust.allow_always(tenant, tool));
        }
        trust
    }

    fn read(&self, with_tools: bool) -> io::Result<(Trust, Pinned)> {
        if !self.exists() {
            return Ok((Trust { version: VERSION, ..Trust::default() }, Pinned::new()));
        }
        let problem =
            |kind, why: &str| io::Error::new(kind, format!("{} {why}", self.path.display()));
        let damaged = || {
            problem(io::ErrorKind::InvalidData, "is damaged; `toolscout approve` writes it anew")
        };
        let mut lines = BufReader::new(File::open(&self.path)?).lines();
        let first = lines.next().and_then(Result::ok).ok_or_else(damaged)?;
        if Object::trusted(&first).get("version").and_then(Raw::as_u64) > Some(VERSION.into()) {
            return Err(problem(io::ErrorKind::Unsupported, "is from a newer toolscout"));
        }
        let trust = serde_json::from_str(&first).map_err(|_| damaged())?;
        let tools = with_tools.then(|| serde_json::from_str(&lines.next()?.ok()?).ok());
        Ok((trust, tools.unwrap_or(Some(Pinned::new())).ok_or_else(damaged)?))
    }

    /// Changes the file under a lock, so that no process undoes another's change.
    fn edit(&self, mends: bool, change: impl FnOnce(&mut Trust, &mut Pinned)) -> io::Result<()> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let lock = File::create(self.path.with_extension("lock"))?;
        lock.lock()?;
        let before = match self.read(true) {
            Err(error) if mends && error.kind() == io::ErrorKind::InvalidData => None,
            read => Some(read?),
        };
        let (mut trust, mut tools) = before.clone().unwrap_or_default();
        trust.version = VERSION;
        change(&mut trust, &mut tools);
        let after = (trust, tools);
        if before.as_ref() == Some(&after) && self.exists() {
            return Ok(());
        }
        let (trust, tools) = (serde_json::to_string(&after.0)?, serde_json::to_string(&after.1)?);
        replace(&self.path, format!("{trust}\n{tools}\n").as_bytes(), Durability::Lasting)
    }

    fn pin(&self, server: &Server, replaces: bool) -> io::Result<()> {
        self.edit(replaces, |trust, pinned| {
            for tool in server
                .tools
                .iter()
                .filter(|tool| replaces || !pinned.contains_key(tool.name()))
                .collect::<Vec<_>>()
            {
                pinned.insert(tool.name().into(), Facts::of(tool, &self.secrets));
                trust.not_read_only.remove(tool.name());
                trust.not_read_only.extend((!tool.claims_read_only()).then(|| tool.name().into()));
            }
        })
    }

    /// Pins the tools that are seen for the first time.
    pub(crate) fn note(&self, server: &Server) -> io::Result<()> {
        self.pin(server, false)
    }

    /// Accepts `server`'s tools as they are.
    pub fn approve(&self, server: &Server) -> io::Result<()> {
        self.pin(server, true)
    }

    /// How `server`'s tools differ from their pins.
    pub fn changes(&self, server: &Server) -> io::Result<Vec<Change>> {
        let (_, pinned) = self.read(true)?;
        let of_tool = |tool: &std::sync::Arc<Tool>| {
            let changes = |pin: &Facts| {
                pin.changes(&Facts::of(tool, &self.secrets), tool.name()).collect::<Vec<_>>()
            };
            pinned.get(tool.name()).map(changes).unwrap_or_default()
        };
        Ok(server.tools.iter().flat_map(of_tool).collect())
    }

    pub(crate) fn allow_always(&self, tenant: &str, tool: &str) -> io::Result<()> {
        self.edit(false, |trust, _| trust.allow_always(tenant, tool))
    }

    /// Takes back every "always".
    pub fn forget_answers(&self) -> io::Result<()> {
        self.edit(false, |trust, _| trust.always.clear())
    }
}
