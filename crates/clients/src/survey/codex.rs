use std::path::Path;

use serde_json::Value;
use toolscout_search::Tool;

use super::{Servers, Surveyor, members};
use crate::Scope;
use crate::files::{entries_of, files_under};

impl Surveyor<'_> {
    pub(super) fn codex(&mut self) {
        let folder = self.client.user_folder(self.machine);
        let own = self.read(&folder.join("config.toml"));
        self.add_projects(&own["projects"]);
        let mut projects = members(&own["projects"]);
        let known = projects.find(|(project, _)| Path::new(project) == self.machine.project);
        self.hold_unless_approved(known.is_some_and(|(_, it)| it["trust_level"] == "trusted"));

        let mut never_asks =
            own["approval_policy"] == "never" && own["sandbox_mode"] == "danger-full-access";
        for (scope, file, settings) in self.settings() {
            self.hooks(&settings["hooks"], &file);
            if file.ends_with("requirements.toml") && settings["mcp_servers"].is_object() {
                self.hold(Servers::Every, "the only servers allowed are those of", &file);
            }
            let decides = |(key, _): (&str, _)| {
                key.contains("approval_polic") || key.contains("sandbox_mode")
            };
            never_asks &= scope == Scope::User || !members(&settings).any(decides);
        }
        self.survey.never_asks = never_asks && own["profiles"].is_null();

        for folder in self.folders(".codex") {
            self.hook_files(&folder.join("hooks.json"));
            let profiles =
                entries_of(&folder).filter(|file| file.to_string_lossy().ends_with(".config.toml"));
            for file in files_under(&folder.join("agents"), ".toml").chain(profiles) {
                for (name, _) in members(&self.read(&file)["mcp_servers"]) {
                    self.hold(Servers::Named(name.into()), "it is named by", &file);
                }
                self.hold_spelled_in(&file, "it is named by");
            }
        }
    }
}

/// The tools of a server that Codex ran without asking, as globs.
pub(crate) fn codex_allows(server: &Value, tools: &[&Tool], never_asks: bool) -> Vec<String> {
    let default = server["default_tools_approval_mode"].as_str().unwrap_or("auto");
    let stricter = members(&server["tools"]).any(|(_, it)| it["approval_mode"] != "approve");
    if never_asks || (default == "approve" && !stricter) {
        return vec!["*".into()];
    }
    let runs_unasked = |tool: &&&Tool| {
        let definition: Value = tool.definition().text().parse().unwrap_or_default();
        let hint = |name: &str| definition["annotations"][name].as_bool();
        let is_harmless =
            hint("destructiveHint") == Some(false) && hint("openWorldHint") == Some(false);
        let is_read = hint("readOnlyHint") == Some(true);
        match server["tools"][tool.name()]["approval_mode"].as_str().unwrap_or(default) {
            "approve" => true,
            "writes" => is_read,
            "auto" => hint("destructiveHint") != Some(true) && (is_read || is_harmless),
            _ => false,
        }
    };
    // A server must not allow its other tools by calling one `*`.
    let names = tools.iter().filter(runs_unasked).map(|tool| tool.name().to_owned());
    names.filter(|name| !name.contains(['*', '?']) && name.trim() == name).collect()
}
