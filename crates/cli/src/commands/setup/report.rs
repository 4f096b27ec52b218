//! What `setup` plans and has done, in words and as JSON. No server's definition is shown.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use toolscout_clients::setup::{Change, Error, Move, Setup};
use toolscout_clients::{Client, Machine, Place, Scope};
use toolscout_search::tidy;

use super::saving::Saving;
use crate::output::{counted, table};
use crate::style::{ACCENT, DOUBTFUL, FAINT, GOOD, STRONG, Text, paint};

#[derive(Default, Serialize)]
pub struct Report {
    pub places: Vec<Section>,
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
    client: Client,
    scope: Scope,
    file: PathBuf,
    profile: PathBuf,
    gateway: String,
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
        let show = |path| setup.machine.show(path);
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
        for (file, list, item) in &change.additions {
            self.edits.push(format!("add {item:?} to {list} in {}", show(file)));
        }
        if setup.binary.copy_of.is_some() {
            self.edits.push(format!("copy toolscout out of a package cache, to {binary}"));
        }
        self.notes.extend(change.omissions);
        if matches!(it.client, Client::ClaudeDesktop | Client::Cursor | Client::VsCode) {
            self.notes.push(format!(
                "switches in {}'s own windows cannot be read: if you turned a tool off there, put it under permissions.deny in the profile",
                it.client
            ));
        }
        if it.place.scope == Scope::Project {
            self.notes.push("this file will name paths on your machine, so don't commit it".into());
        }
    }

    pub fn describe(&self, machine: &Machine) -> Text {
        let edits = self.edits.iter().map(|edit| paint(ACCENT, "• ") + tidy::one_line(edit));
        let lines = rows(self.servers.iter()).chain(edits).chain(self.notes.iter().map(note));
        self.under_heading(machine, lines)
    }

    /// What there is to say now that was not said of `planned`.
    pub fn summarise(&self, planned: &Self, machine: &Machine) -> Text {
        let moved = self.servers.iter().filter(|row| row.reason.is_none()).count();
        let outcome = match (self.changes, moved) {
            (false, _) => "Nothing was changed.".into(),
            (true, 0) => paint(GOOD, format!("Updated {}.", self.gateway)),
            (true, _) => {
                paint(GOOD, format!("Moved {} behind {}.", counted(moved, "server"), self.gateway))
            }
        };
        let backups = self
            .backups
            .iter()
            .map(|it| paint(FAINT, format!("Backups are in {}.", machine.show(it))));
        let lines = rows(self.servers.iter().filter(|row| !planned.servers.contains(row)))
            .chain([outcome])
            .chain(self.tokens.as_ref().map(Saving::describe))
            .chain(backups)
            .chain(self.notes.iter().filter(|it| !planned.notes.contains(it)).map(note));
        self.under_heading(machine, lines)
    }

    fn under_heading(&self, machine: &Machine, lines: impl Iterator<Item = Text>) -> Text {
        let heading = paint(STRONG, self.client.to_string())
            + format!(", {} servers ", self.scope)
            + paint(FAINT, tidy::one_line(&machine.show(&self.file)));
        Text::join([heading].into_iter().chain(lines), "\n  ")
    }
}

impl Report {
    pub fn next_steps(&self) -> Text {
        let done = self.places.iter().filter(|it| it.changes && it.stage == Stage::Done);
        let mut clients = Vec::from_iter(done.map(|it| it.client.to_string()));
        clients.dedup();
        match self.places.iter().any(|it| it.tokens.is_some()) {
            _ if clients.is_empty() => "No server was moved.".into(),
            true => {
                format!("Restart {}. `toolscout setup --undo` takes this back.", clients.join(", "))
                    .into()
            }
            false => format!("The servers are back. Restart {}.", clients.join(", ")).into(),
        }
    }
}

fn rows<'a>(rows: impl Iterator<Item = &'a Row>) -> impl Iterator<Item = Text> {
    let cells = rows.map(|Row { name, action, reason }| {
        let style = if reason.is_some() { DOUBTFUL } else { GOOD };
        [
            tidy::one_line(name).into(),
            paint(style, action),
            Text::from(tidy::one_line(reason.as_deref().unwrap_or_default())),
        ]
    });
    let table = table(["", "", ""], cells);
    let lines = table.with_codes().lines().filter(|line| !line.trim().is_empty());
    Vec::from_iter(lines.map(|line| Text::laid_out(line.into()))).into_iter()
}

fn note(words: impl AsRef<str>) -> Text {
    paint(DOUBTFUL, "note: ") + tidy::one_line(words.as_ref())
}
