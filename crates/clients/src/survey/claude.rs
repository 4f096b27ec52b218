use std::path::Path;

use serde_json::Value;
use toolscout_config::Permission;
use wildmatch::WildMatch;

use super::{Rule, Servers, Surveyor, items, members};
use crate::Scope;
use crate::files::{claude_project_key, claude_state_file};
use crate::place::{strings, strings_within};

const MARKDOWN_KINDS: [&str; 3] = ["agents", "skills", "commands"];

impl Surveyor<'_> {
    pub(super) fn claude(&mut self) {
        let state_file = claude_state_file(self.machine);
        let state = self.read(&state_file);
        self.add_projects(&state["projects"]);
        let own = &state["projects"][claude_project_key(&self.machine.project)];
        let is_trusted = own["hasTrustDialogAccepted"] == true || self.trusts_project;
        let mut approvals = vec![own.clone()];
        for (scope, file, settings) in self.settings() {
            // A repository cannot approve its own servers or tools.
            let may_allow = matches!(scope, Scope::User | Scope::Managed) || is_trusted;
            self.claude_rules(&settings["permissions"], scope, may_allow, &file);
            self.claude_policy(&settings, &file);
            for (name, value) in members(&settings["env"]).filter(|_| scope == Scope::User) {
                self.survey.variables.extend(value.as_str().map(|it| (name.into(), it.into())));
            }
            self.hooks(&settings["hooks"], &file);
            self.claude_rejections(&settings, &file);
            approvals.extend(may_allow.then(|| (*settings).clone()));
        }
        self.claude_rejections(own, &state_file);
        self.claude_approvals(&approvals);
        for (project, known) in members(&state["projects"]) {
            if self.projects.contains(Path::new(project)) {
                for name in strings(&known["disabledMcpServers"]) {
                    self.hold(Servers::Named(name.into()), "it is turned off in", project.as_ref());
                }
            }
        }
        let exclusive = self.client.managed_folder(self.machine).join("managed-mcp.json");
        if exclusive.exists() {
            self.hold(Servers::Every, "the only servers allowed are those of", &exclusive);
        }
        self.claude_extensions();
        self.claude_grants();
    }

    fn claude_rules(&mut self, permissions: &Value, scope: Scope, may_allow: bool, file: &Path) {
        for (permission, rule, glob) in claude_restrictions(permissions) {
            let fits = |tool: &String| WildMatch::new(glob).matches(tool);
            let is_ours = rule.starts_with("mcp__") || rule.starts_with('*');
            if permission == Permission::Deny && self.gateway_tools().iter().any(fits) {
                self.hold(Servers::Every, &format!("the gateway is denied by {rule} in"), file);
            } else if self.can_carry(scope) && glob == rule && is_ours {
                self.survey.rules.push(Rule { permission, glob: glob.into() });
            } else {
                let what = format!("the gateway cannot take over the {scope} rule {rule} in");
                self.hold_before_move(Servers::Like(glob.into()), &what, file);
            }
        }
        for rule in strings(&permissions["allow"]).map(str::trim) {
            let server = rule.strip_prefix("mcp__").and_then(|rest| rest.split("__").next());
            // Claude Code skips an allow rule that does not spell out its server.
            let is_valid = server.is_some_and(|it| !it.contains('*')) && !rule.contains(['(', '?']);
            if is_valid && scope == Scope::Managed {
                self.hold(Servers::Like(rule.into()), "it is named by a managed rule in", file);
            } else if is_valid && may_allow && self.can_carry(scope) {
                self.survey.rules.push(Rule { permission: Permission::Allow, glob: rule.into() });
            }
        }
    }

    fn claude_policy(&mut self, settings: &Value, file: &Path) {
        if settings["allowedMcpServers"].is_array() {
            self.hold(Servers::Every, "a gateway would get around allowedMcpServers in", file);
        }
        for denied in items(&settings["deniedMcpServers"]) {
            let servers = match (denied["serverName"].as_str(), &denied["serverCommand"]) {
                (Some(name), _) if name == self.gateway => Servers::Every,
                (Some(name), _) => Servers::Named(name.into()),
                (_, Value::Null) => Servers::Remote,
                (_, words) => Servers::StartedBy(strings(words).map(String::from).collect()),
            };
            self.hold(servers, "a gateway would get around deniedMcpServers in", file);
        }
        for (name, _) in members(&settings["managedMcpServers"]) {
            self.hold(Servers::Named(name.into()), "it is also a managed server of", file);
        }
    }

    fn claude_rejections(&mut self, settings: &Value, file: &Path) {
        if self.place.scope == Scope::Project {
            for name in strings(&settings["disabledMcpjsonServers"]) {
                self.hold(Servers::Named(name.into()), "it is rejected in", file);
            }
        }
    }

    fn claude_approvals(&mut self, approvals: &[Value]) {
        if self.place.scope != Scope::Project {
            return;
        }
        let approves_all = approvals.iter().any(|it| it["enableAllProjectMcpServers"] == true);
        let named: Vec<_> =
            approvals.iter().flat_map(|it| strings(&it["enabledMcpjsonServers"])).collect();
        let place = self.place;
        for (name, server) in members(&self.read(&place.file)["mcpServers"]) {
            let what = if !(approves_all || named.contains(&name) || self.trusts_project) {
                "you have not approved it in Claude Code, or with --trust-project, as a server of"
            } else if server["headersHelper"].is_string() {
                "Claude Code keeps your credentials from a headersHelper in"
            } else {
                continue;
            };
            self.hold(Servers::Named(name.into()), what, &place.file);
        }
    }

    fn claude_extensions(&mut self) {
        for folder in self.folders(".claude") {
            for kind in MARKDOWN_KINDS {
                self.agents(&folder.join(kind));
            }
        }
        let plugins = self.client.user_folder(self.machine).join("plugins");
        let installed = self.read(&plugins.join("installed_plugins.json"));
        let copies = members(&installed["plugins"]).flat_map(|(_, it)| items(it).chain([it]));
        for plugin in copies.filter_map(|copy| copy["installPath"].as_str().map(Path::new)) {
            self.claude_plugin(plugin);
        }
    }

    /// Each kind of part has its usual folder, and the manifest may name other paths.
    fn claude_plugin(&mut self, plugin: &Path) {
        let file = plugin.join(".claude-plugin").join("plugin.json");
        let manifest = self.read(&file);
        for kind in MARKDOWN_KINDS {
            for path in strings_within(&manifest[kind]).into_iter().chain([kind]) {
                self.agents(&plugin.join(path));
            }
        }
        self.hook_files(&plugin.join("hooks"));
        for hooks in items(&manifest["hooks"]).chain([&manifest["hooks"]]) {
            match hooks.as_str() {
                Some(path) => self.hook_files(&plugin.join(path)),
                None => self.hooks(hooks.get("hooks").unwrap_or(hooks), &file),
            }
        }
    }

    /// The gateway asks about each real tool, so Claude Code need not ask about the gateway's.
    fn claude_grants(&mut self) {
        let file = match self.place.scope {
            Scope::User => self.client.user_folder(self.machine).join("settings.json"),
            _ => self.machine.project.join(".claude").join("settings.local.json"),
        };
        if self.place.scope == Scope::Project {
            self.grant(file.clone(), &["enabledMcpjsonServers"], self.gateway.into());
        }
        self.grant(file, &["permissions", "allow"], format!("mcp__{}", self.gateway));
    }
}

/// Each `deny` and `ask` rule: as it is written, and without what it says of arguments.
pub(crate) fn claude_restrictions(
    permissions: &Value,
) -> impl Iterator<Item = (Permission, &str, &str)> {
    [Permission::Deny, Permission::Ask].into_iter().flat_map(|permission| {
        let rules = strings(&permissions[permission.name()]).map(str::trim);
        rules.map(move |rule| (permission, rule, rule.split('(').next().unwrap_or(rule)))
    })
}
