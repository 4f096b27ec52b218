//! A report in words.

use toolscout_clients::Machine;
use toolscout_search::tidy;

use super::report::{Report, Row, Section, Stage};
use super::saving::Saving;
use crate::output::{counted, table};
use crate::style::{ACCENT, DOUBTFUL, FAINT, GOOD, STRONG, Text, paint};

impl Section {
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
            false => {
                let rows = self.places.iter().flat_map(|it| &it.servers);
                let back = match rows.filter(|row| row.action == "stays").count() {
                    0 => "The servers are back".into(),
                    left => format!("{} could not be given back", counted(left, "server")),
                };
                format!("{back}. Restart {}.", clients.join(", ")).into()
            }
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

pub fn note(words: impl AsRef<str>) -> Text {
    paint(DOUBTFUL, "note: ") + tidy::one_line(words.as_ref())
}
