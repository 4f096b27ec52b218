//! What the user has switched off in a client's window. None of these stores is documented, so
//! they are read loosely, and one that cannot be read holds every server.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::{Servers, Surveyor};
use crate::Scope;
use crate::files::entries_of;
use crate::place::strings;

const OFF: &str = "it is switched off, wholly or in part, in";

/// The rows of each editor's database that hold switches.
const CURSOR_ROWS: &str = "key IN ('cursor/disabledMcpServers', 'cursor/disabledGlobalMcpServers') \
    OR instr(CAST(value AS TEXT), 'mcpDisabledTools')";
const VS_CODE_ROWS: &str = "key IN ('mcp.enablement', 'chat/selectedTools')";

impl Surveyor<'_> {
    pub(super) fn claude_desktop_switches(&mut self) {
        let file = self.client.user_folder(self.machine).join("mcp-user-tool-toggles.json");
        for id in switched_off(&self.read(&file)) {
            self.hold(Servers::In(id.into()), OFF, &file);
        }
    }

    pub(super) fn cursor_switches(&mut self) {
        for project in entries_of(&self.client.user_folder(self.machine).join("projects")) {
            let file = project.join("mcp-disabled.json");
            strings(&self.read(&file)).for_each(|id| self.server_is_off(id, &file));
        }
        let folder = self.machine.app_data().join("Cursor").join("User");
        for (file, value) in self.stored(&folder, CURSOR_ROWS) {
            strings(&value).for_each(|id| self.server_is_off(id, &file));
            for (id, tool) in
                strings(&value["mcpDisabledTools"]).filter_map(|it| it.split_once('|'))
            {
                match (id.strip_prefix("user-"), self.place.scope) {
                    (Some(server), Scope::User) => {
                        self.survey.switched_off.push((server.into(), tool.into()));
                    }
                    _ => self.server_is_off(id, &file),
                }
            }
        }
    }

    pub(super) fn vs_code_switches(&mut self) {
        for (file, value) in self.stored(&self.client.user_folder(self.machine), VS_CODE_ROWS) {
            for id in switched_off(&value) {
                match id.starts_with("mcp_") {
                    true => self.hold(Servers::OfferingId(id.into()), OFF, &file),
                    false if id.contains("mcp") => self.server_is_off(id, &file),
                    false => {}
                }
            }
        }
    }

    /// An editor's id for a server is its scope and then its name.
    fn server_is_off(&mut self, id: &str, file: &Path) {
        let users = id.strip_prefix("user-").or(id.split_once(".usrlocal.").map(|it| it.1));
        match (users, self.place.scope) {
            (name, Scope::User) => self.hold(Servers::Named(name.unwrap_or(id).into()), OFF, file),
            (None, _) => self.hold(Servers::Ending(id.into()), OFF, file),
            (Some(_), _) => {}
        }
    }

    /// The values of `rows` in the editor's own database, and in that of each workspace.
    fn stored(&mut self, folder: &Path, rows: &str) -> Vec<(PathBuf, Value)> {
        let workspaces = entries_of(&folder.join("workspaceStorage"));
        let folders = [folder.join("globalStorage")].into_iter().chain(workspaces);
        let files = folders.map(|folder| folder.join("state.vscdb"));
        let mut found = Vec::new();
        for file in files.filter(|file| file.metadata().is_ok_and(|it| it.len() > 0)) {
            match select(&file, rows) {
                Ok(values) => found.extend(values.into_iter().map(|it| (file.clone(), it))),
                Err(error) => {
                    let what = format!("switches cannot be read ({error}) from");
                    self.hold(Servers::Every, &what, &file);
                }
            }
        }
        found
    }
}

fn select(database: &Path, rows: &str) -> rusqlite::Result<Vec<Value>> {
    let database = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query =
        database.prepare(&format!("SELECT CAST(value AS TEXT) FROM ItemTable WHERE {rows}"))?;
    let parsed = |text: Option<String>| text.and_then(|it| it.parse().ok()).unwrap_or_default();
    query.query_map([], |row| row.get(0).map(parsed))?.collect()
}

/// Versions differ: an id is in a list of those that are off, or is paired with `false`.
fn switched_off(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => match items.as_slice() {
            [Value::String(id), Value::Bool(is_on)] => Vec::from_iter((!is_on).then_some(&**id)),
            _ => strings(value).chain(items.iter().flat_map(switched_off)).collect(),
        },
        Value::Object(members) => {
            let off = members.iter().filter(|(_, it)| **it == false).map(|(id, _)| id.as_str());
            off.chain(members.values().flat_map(switched_off)).collect()
        }
        _ => Vec::new(),
    }
}
