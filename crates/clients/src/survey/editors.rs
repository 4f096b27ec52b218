//! The rules, hooks and policies of Cursor and VS Code.

use super::{Servers, Surveyor, items, members};
use crate::Scope;
use crate::files::files_under;

impl Surveyor<'_> {
    pub(super) fn cursor(&mut self) {
        self.hold_unless_approved(false);
        self.cursor_switches();
        for (_, file, settings) in self.settings() {
            for rule in crate::place::strings(&settings["permissions"]["deny"]) {
                let Some(tool) = rule.strip_prefix("Mcp(") else { continue };
                let server = tool.split([':', ')']).next().unwrap_or(tool);
                let servers = if server.contains('*') {
                    Servers::Every
                } else {
                    Servers::Named(server.into())
                };
                self.hold(
                    servers,
                    &format!("the gateway cannot take over the rule {rule} in"),
                    &file,
                );
            }
            for (event, hooks) in members(&settings["hooks"]) {
                for hook in items(hooks) {
                    if event.contains("MCP") || hook["matcher"].to_string().contains("MCP") {
                        self.hold(Servers::Every, "its calls go through a hook in", &file);
                    } else if event == "preToolUse" {
                        self.hook(hook, true, &file);
                    }
                }
            }
        }
    }

    pub(super) fn vs_code(&mut self) {
        self.hold_unless_approved(false);
        self.vs_code_switches();
        for (scope, file, settings) in self.settings() {
            for (key, value) in members(&settings) {
                let limits_servers = key == "chat.mcp.access"
                    || (scope == Scope::Managed && key.to_lowercase().contains("mcp"));
                if limits_servers && value != "all" {
                    self.hold(
                        Servers::Every,
                        &format!("a gateway would get around {key} in"),
                        &file,
                    );
                } else if key.starts_with("chat.tools.eligible") || key.starts_with("chat.mcp.") {
                    self.hold(
                        Servers::In(value.to_string()),
                        &format!("it is named by {key} in"),
                        &file,
                    );
                }
            }
        }
        for folder in self.folders(".github") {
            for kind in ["agents", "chatmodes", "prompts"] {
                self.agents(&folder.join(kind));
            }
            for file in files_under(&folder.join("prompts"), ".toolsets.jsonc") {
                self.hold_spelled_in(&file, "it is in a tool set of");
            }
            for file in files_under(&folder.join("hooks"), ".json") {
                for (_, hooks) in members(&self.read(&file)["hooks"]) {
                    items(hooks).for_each(|hook| self.hook(hook, true, &file));
                }
            }
        }
    }
}
