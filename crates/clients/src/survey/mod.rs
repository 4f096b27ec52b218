//! What a client's settings say about the servers of one place: which rules go with them, and which
//! of them must stay because the gateway would hide their tools' names from a protection.

mod agents;
mod claude;
mod codex;
mod editors;
mod findings;
mod gemini;
mod hold;
mod hooks;
mod opencode;
mod switches;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;
use toolscout_config::{ConfigFile, read_text, read_text_lossy};
use toolscout_search::{CALL_READ_TOOL, CALL_TOOL, SEARCH_TOOLS};

pub(crate) use self::claude::claude_restrictions;
pub(crate) use self::codex::codex_allows;
use self::findings::Rule;
pub(crate) use self::findings::{Grant, Survey};
pub(crate) use self::hold::may_cover;
use self::hold::{Hold, Servers, spelled_in};
use crate::{Client, Machine, Place, Scope};

const UNREADABLE: &str = "there may be rules in the unreadable file";

/// A survey in the making.
struct Surveyor<'a> {
    survey: Survey,
    client: Client,
    machine: &'a Machine,
    place: &'a Place,
    gateway: &'a str,
    /// The user's word that this project's servers may be started.
    trusts_project: bool,
    /// Where the servers are in use, as far as the client remembers.
    projects: BTreeSet<PathBuf>,
    files: HashMap<PathBuf, Rc<Value>>,
}

impl Survey {
    pub fn of(
        client: Client,
        machine: &Machine,
        place: &Place,
        gateway: &str,
        trusts_project: bool,
    ) -> Self {
        let (holds, rules, switched_off, grants, variables) = Default::default();
        let survey =
            Self { client, holds, rules, switched_off, grants, never_asks: false, variables };
        let projects = [machine.project.clone(), machine.current_folder.clone()].into();
        let files = HashMap::new();
        let mut it =
            Surveyor { survey, client, machine, place, gateway, trusts_project, projects, files };
        match client {
            Client::ClaudeCode => it.claude(),
            Client::ClaudeDesktop => it.claude_desktop_switches(),
            Client::Cursor => it.cursor(),
            Client::VsCode => it.vs_code(),
            Client::Codex => it.codex(),
            Client::Gemini => it.gemini(),
            Client::OpenCode => it.opencode(),
        }
        it.other_places();
        it.survey
    }
}

impl Surveyor<'_> {
    /// `what` is a sentence that the name of `file` ends.
    fn hold(&mut self, servers: Servers, what: &str, file: &Path) {
        let reason = format!("{what} {}", self.machine.show(file));
        self.survey.holds.push(Hold { servers, reason, ends_with_move: false });
    }

    /// For a rule that the gateway applies too, if less finely, to a server that has moved.
    fn hold_before_move(&mut self, servers: Servers, what: &str, file: &Path) {
        self.hold(servers, what, file);
        self.survey.holds.last_mut().into_iter().for_each(|hold| hold.ends_with_move = true);
    }

    /// Holds the servers whose tools `text` spells out.
    fn hold_spelled(&mut self, text: &str, what: &str, file: &Path) {
        let marker = match self.client {
            Client::ClaudeCode | Client::Codex => "mcp__",
            Client::Gemini => "mcp_",
            _ => return self.hold(Servers::In(text.into()), what, file),
        };
        for glob in spelled_in(text, marker) {
            self.hold(Servers::Like(glob), what, file);
        }
    }

    fn hold_unless_approved(&mut self, is_approved: bool) {
        if self.place.scope == Scope::Project && !is_approved && !self.trusts_project {
            let reason = format!(
                "no approval of this project by {} was found; --trust-project gives yours",
                self.client
            );
            self.survey
                .holds
                .insert(0, Hold { servers: Servers::Every, reason, ends_with_move: true });
        }
    }

    fn grant(&mut self, file: PathBuf, keys: &[&str], item: String) {
        let keys = keys.iter().map(|&key| key.into()).collect();
        self.survey.grants.push(Grant { file, keys, item });
    }

    /// A file that cannot be parsed may be mended, so it holds whatever it seems to name.
    fn read(&mut self, file: &Path) -> Rc<Value> {
        if let Some(known) = self.files.get(file) {
            return known.clone();
        }
        let value = match (ConfigFile::open(file), read_text(file)) {
            (Ok(file), _) => file.root().clone(),
            (Err(_), Ok(text)) => {
                self.hold_spelled(&text, "it may be named in the damaged file", file);
                self.hold(Servers::In(text), "it is named in the damaged file", file);
                Value::Null
            }
            (Err(_), Err(_)) if file.is_file() => {
                self.hold(Servers::Every, UNREADABLE, file);
                Value::Null
            }
            _ => Value::Null,
        };
        self.files.entry(file.into()).or_insert(value.into()).clone()
    }

    /// The text of a file that may name servers.
    fn text(&mut self, file: &Path) -> String {
        read_text_lossy(file).unwrap_or_else(|_| {
            self.hold(Servers::Every, UNREADABLE, file);
            String::new()
        })
    }

    /// Holds the servers whose tools `file` spells out.
    fn hold_spelled_in(&mut self, file: &Path, what: &str) {
        let text = self.text(file);
        self.hold_spelled(&text, what, file);
    }

    /// The user's servers are in use in every project.
    fn add_projects(&mut self, known: &Value) {
        if self.place.scope == Scope::User {
            self.projects.extend(members(known).map(|(folder, _)| PathBuf::from(folder)));
        }
    }

    /// Each file of settings once, with its content.
    fn settings(&mut self) -> Vec<(Scope, PathBuf, Rc<Value>)> {
        let of_project = |project: &PathBuf| self.client.settings_files_in(self.machine, project);
        let mut seen = BTreeSet::new();
        let mut files: Vec<_> = self.projects.iter().flat_map(of_project).collect();
        files.retain(|(_, file)| seen.insert(file.clone()));
        files.into_iter().map(|(scope, file)| (scope, file.clone(), self.read(&file))).collect()
    }

    /// The client's folder for the user, for the machine and, called `name`, in each project.
    fn folders(&self, name: &str) -> BTreeSet<PathBuf> {
        let own = [self.client.user_folder(self.machine), self.client.managed_folder(self.machine)];
        self.projects.iter().map(|project| project.join(name)).chain(own).collect()
    }

    /// Whether a rule of `scope` holds wherever the servers are in use, so that it can go with them.
    fn can_carry(&self, scope: Scope) -> bool {
        scope == Scope::User || (scope != Scope::Managed && self.place.scope != Scope::User)
    }

    fn gateway_tools(&self) -> [String; 3] {
        let prefix = self.client.tool_prefix(self.gateway);
        [SEARCH_TOOLS, CALL_READ_TOOL, CALL_TOOL].map(|tool| format!("{prefix}{tool}"))
    }

    /// One definition hides or amends another of the same name. Behind a gateway it would not.
    fn other_places(&mut self) {
        let of_project = |project: &PathBuf| self.client.places_in(self.machine, project);
        let places = self.projects.iter().flat_map(of_project).filter(|place| place != self.place);
        for place in Vec::from_iter(places) {
            let file = self.read(&place.file);
            let what = format!("it is also defined, in {} scope, in", place.scope);
            for (name, _) in members(place.keys.iter().fold(&*file, |value, key| &value[key])) {
                self.hold(Servers::Named(name.into()), &what, &place.file);
            }
        }
    }
}

/// The members of an object. Anything else has none.
fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
