use std::path::Path;

use serde_json::Value;

use super::{Servers, Surveyor, items, members};
use crate::Scope;
use crate::files::{entries_of, files_under};
use crate::place::strings;

impl Surveyor<'_> {
    pub(super) fn gemini(&mut self) {
        let folder = self.client.user_folder(self.machine);
        let trusted = self.read(&folder.join("trustedFolders.json"));
        self.add_projects(&trusted);
        let decisions = members(&trusted).filter_map(|(path, trust)| {
            let path = Path::new(path);
            let covered = if trust == "TRUST_PARENT" { path.parent()? } else { path };
            self.machine.project.starts_with(covered).then_some((covered, trust == "DO_NOT_TRUST"))
        });
        self.hold_unless_approved(decisions.max().is_some_and(|(_, is_refused)| !is_refused));

        let switches = folder.join("mcp-server-enablement.json");
        for (name, _) in members(&self.read(&switches)).filter(|(_, it)| it["enabled"] == false) {
            self.hold(Servers::Named(name.into()), "it is turned off in", &switches);
        }
        for (scope, file, settings) in self.settings() {
            self.hooks(&settings["hooks"], &file);
            self.gemini_lists(&settings, scope, &file);
            for path in
                strings(&settings["policyPaths"]).chain(strings(&settings["adminPolicyPaths"]))
            {
                match path.strip_prefix("~/") {
                    Some(rest) => self.gemini_policies(&self.machine.home.join(rest)),
                    None => self.gemini_policies(&self.machine.project.join(path)),
                }
            }
        }
        for folder in self.folders(".gemini") {
            self.agents(&folder.join("agents"));
            self.gemini_policies(&folder.join("policies"));
            entries_of(&folder.join("extensions")).for_each(|it| self.gemini_extension(&it));
        }
    }

    fn gemini_extension(&mut self, installed: &Path) {
        let origin = self.read(&installed.join(".gemini-extension-install.json"));
        let linked = origin["source"].as_str().filter(|_| origin["type"] == "link");
        let folder = linked.map_or(installed, Path::new);
        let manifest = folder.join("gemini-extension.json");
        for tool in strings(&self.read(&manifest)["excludeTools"]) {
            self.gemini_tool(tool, &manifest);
        }
        self.agents(&folder.join("agents"));
        self.gemini_policies(&folder.join("policies"));
        self.hook_files(&folder.join("hooks").join("hooks.json"));
    }

    fn gemini_policies(&mut self, path: &Path) {
        for file in files_under(path, ".toml") {
            let policy = self.read(&file);
            for rule in items(&policy["rule"]).filter(|rule| rule["decision"] != "allow") {
                self.gemini_rule(rule, &file);
            }
        }
    }

    fn gemini_lists(&mut self, settings: &Value, scope: Scope, file: &Path) {
        for name in
            strings(&settings["mcp"]["excluded"]).chain(strings(&settings["excludeMCPServers"]))
        {
            self.hold(Servers::Named(name.into()), "it is excluded in", file);
        }
        for tool in strings(&settings["tools"]["exclude"]).chain(strings(&settings["excludeTools"]))
        {
            self.gemini_tool(tool, file);
        }
        for keys in [&["mcp", "allowed"][..], &["allowMCPServers"]] {
            let list = keys.iter().fold(settings, |value, key| &value[key]);
            let (allowed, place) = (Vec::from_iter(strings(list)), self.place);
            if file == place.file && !allowed.is_empty() {
                for (name, _) in
                    members(&settings["mcpServers"]).filter(|it| !allowed.contains(&it.0))
                {
                    self.hold(Servers::Named(name.into()), "it is not allowed by", file);
                }
                self.grant(file.into(), keys, self.gateway.into());
            } else if !allowed.is_empty() || (scope == Scope::Managed && list.is_array()) {
                self.hold(Servers::Every, "the only servers allowed are those listed in", file);
            }
        }
    }

    fn gemini_rule(&mut self, rule: &Value, file: &Path) {
        let server = rule["mcpName"].as_str();
        let mut tools = Vec::from_iter(strings(&rule["toolName"]).chain(rule["toolName"].as_str()));
        tools.extend(tools.is_empty().then_some("*"));
        for tool in tools {
            match (server.unwrap_or("*"), tool) {
                // Being asked about every tool goes on as before.
                ("*", "*" | "mcp_*") if rule["decision"] == "ask_user" => {}
                ("*", "*" | "mcp_*") => self.hold(Servers::Every, "every tool has a rule in", file),
                ("*", tool) => self.gemini_tool(tool, file),
                (name, _) => self.hold(Servers::Named(name.into()), "it has a rule in", file),
            }
        }
    }

    /// A tool is written `tool`, `server__tool` or `mcp_server_tool`.
    fn gemini_tool(&mut self, tool: &str, file: &Path) {
        let (tool, what) = (tool.split('(').next().unwrap_or(tool), "a tool of it has a rule in");
        self.hold(Servers::Like(tool.into()), what, file);
        self.hold(Servers::Offering(tool.into()), what, file);
        if let Some((server, _)) = tool.split_once("__") {
            self.hold(Servers::Named(server.into()), what, file);
        }
    }
}
