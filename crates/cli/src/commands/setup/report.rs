//! What `setup` plans and has done. No server's definition is shown.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use toolscout_clients::setup::{Change, Error, Move, Setup};
use toolscout_clients::{Client, Place, Scope};

use super::saving::Saving;

#[derive(Default, Serialize)]
pub struct Report {
    pub places: Vec<Section>,
    pub notes: Vec<String>,
    pub errors: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Planned,
    Done,
}

#[derive(Serialize)]
pub struct Section {
    #[serde(serialize_with = "by_name")]
    pub client: Client,
    pub scope: Scope,
    pub file: PathBuf,
    profile: PathBuf,
    pub gateway: String,
    pub stage: Stage,
    pub changes: bool,
    pub servers: Vec<Row>,
    /// The profile's `permissions`.
    permissions: Value,
    pub notes: Vec<String>,
    pub tokens: Option<Saving>,
    pub backups: Option<PathBuf>,
    /// What is written where.
    #[serde(skip)]
    pub edits: Vec<String>,
}

#[derive(PartialEq, Serialize)]
pub struct Row {
    pub name: String,
    /// `moves`, `stays` or `returns`.
    pub action: &'static str,
    pub reason: Option<String>,
}

fn by_name<S: serde::Serializer>(client: &Client, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(client.name())
}

impl Section {
    pub fn new(
        client: Client,
        place: &Place,
        gateway: &str,
        profile: PathBuf,
        stage: Stage,
    ) -> Self {
        let (servers, permissions, notes, tokens, backups, edits) = Default::default();
        let (scope, file, gateway) = (place.scope, place.file.clone(), gateway.into());
        Self {
            client,
            scope,
            file,
            profile,
            gateway,
            stage,
            changes: false,
            servers,
            permissions,
            notes,
            tokens,
            backups,
            edits,
        }
    }

    pub fn of(setup: &Setup, it: &Move, stage: Stage) -> Result<Self, Error> {
        let mut section = Self::new(it.client, &it.place, &it.gateway, it.profile.clone(), stage);
        section.servers.extend(it.servers.iter().map(|server| Row {
            name: server.entry.name.clone(),
            action: if server.stays.is_some() { "stays" } else { "moves" },
            reason: server.stays.clone(),
        }));
        for (server, reason) in it.exposed()? {
            section.notes.push(format!("{server} is behind the gateway, but now {reason}. Run `toolscout setup --undo`, then `toolscout setup`"));
        }
        let withheld = Vec::from_iter(it.withheld_variables()?).join(", ");
        if !withheld.is_empty() {
            section.notes.push(format!("only the servers that name them will get these variables: {withheld}. If another needs one, add it to that server's environment in the profile"));
        }
        match it.change(setup)? {
            Some(change) if !change.is_empty() => section.note(setup, it, change),
            Some(_) => section.edits.push(format!(
                "{} is set up, with its servers in {}",
                it.gateway,
                setup.machine.show(&it.profile)
            )),
            None => {}
        }
        Ok(section)
    }

    fn note(&mut self, setup: &Setup, it: &Move, change: Change) {
        let show = |path: &Path| setup.machine.show(path);
        self.changes = true;
        self.permissions = change.profile.get(&["toolscout", "permissions"]).clone();
        let (verb, binary, profile) = (
            if it.has_gateway { "update" } else { "add" },
            show(&setup.binary.path),
            show(&it.profile),
        );
        self.edits
            .push(format!("{verb} the server {}: {binary} serve --config {profile}", it.gateway));
        let count =
            |list: &str| Some(format!("{} {list}", self.permissions[list].as_array()?.len()));
        let asks =
            (self.permissions["default"] == "ask").then(|| "ask about any other tool".to_owned());
        let rules =
            Vec::from_iter(["deny", "ask", "allow"].into_iter().filter_map(count).chain(asks));
        let rules = if rules.is_empty() {
            String::new()
        } else {
            format!(" (rules: {})", rules.join(", "))
        };
        self.edits.push(format!("write {profile}, which only you can read{rules}"));
        if let Some(kept) = &it.kept_profile {
            self.edits.push(format!("take over the deny and ask rules of {}", show(kept.path())));
        }
        for (file, list, item) in &change.additions {
            self.edits.push(format!("add {item:?} to {list} in {}", show(file)));
        }
        if setup.binary.copy_of.is_some() {
            self.edits.push(format!("copy toolscout to a lasting place, {binary}"));
        }
        self.notes.extend(change.omissions);
        for server in change.replacements {
            self.notes.push(format!(
                "{server} replaces the one in the profile, of which a backup is kept"
            ));
        }
        if it.client == Client::ClaudeDesktop {
            self.notes.push("switches that are kept in your Claude account cannot be read: if you turned a tool off in a chat, put it under permissions.deny in the profile".into());
        }
        if it.place.scope == Scope::Project {
            self.notes.push("this file will name paths on your machine, so don't commit it".into());
        }
    }
}

impl Report {
    pub fn note_other_servers(
        &mut self,
        setup: &Setup,
        client: Client,
        moves: &[Move],
    ) -> Result<(), Error> {
        let show = |path: &PathBuf| setup.machine.show(path);
        let projects = Vec::from_iter(setup.other_projects(client)?.iter().map(show));
        if !projects.is_empty() {
            let projects = projects.join(", ");
            self.notes.push(format!("{client} has servers in other projects. To move them, run `toolscout setup` in {projects}"));
        }
        for profile in setup.unserved_profiles(client)? {
            if moves.iter().all(|it| it.profile != profile || it.moving().next().is_none()) {
                self.notes.push(format!("{client} no longer runs the servers in {}. `toolscout setup --undo` gives them back", show(&profile)));
            }
        }
        Ok(())
    }
}
