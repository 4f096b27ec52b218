use std::path::Path;

use serde_json::Value;
use toolscout_config::Permission;
use wildmatch::WildMatch;

use super::{Rule, Servers, Surveyor, members};

impl Surveyor<'_> {
    pub(super) fn opencode(&mut self) {
        self.hold_unless_approved(false);
        for (scope, file, settings) in self.settings() {
            for (glob, action) in rules(&settings) {
                self.opencode_rule(glob, action, self.can_carry(scope), &file);
            }
            for (_, agent) in members(&settings["agent"]).chain(members(&settings["mode"])) {
                rules(agent).for_each(|(glob, _)| self.opencode_agent_rule(glob, &file));
            }
        }
        for folder in self.folders(".opencode") {
            for kind in ["agent", "agents", "mode", "modes"] {
                self.agents(&folder.join(kind));
            }
        }
    }

    /// Only a denial can go with a server: OpenCode shows no question of the gateway's.
    fn opencode_rule(&mut self, glob: &str, action: &str, can_carry: bool, file: &Path) {
        let fits = |tool: &String| WildMatch::new(glob).matches(tool);
        if action == "deny" && self.gateway_tools().iter().any(fits) {
            return self.hold(Servers::Every, &format!("the gateway is denied by {glob} in"), file);
        }
        let what = format!("the gateway cannot take over the rule to {action} {glob} in");
        if action == "deny" && can_carry {
            self.survey.rules.push(Rule { permission: Permission::Deny, glob: glob.into() });
            self.hold(Servers::Around(glob.into()), &what, file);
        } else if is_about_servers(glob) {
            self.hold(Servers::Like(glob.into()), &what, file);
        }
    }

    pub(super) fn opencode_agent_rule(&mut self, glob: &str, file: &Path) {
        if is_about_servers(glob) {
            self.hold(Servers::Like(glob.into()), "it is named by an agent's tools in", file);
        }
    }
}

/// A rule for every tool holds for the gateway's too, and a plain word names a built-in one.
fn is_about_servers(glob: &str) -> bool {
    glob != "*" && glob.contains(['_', '*', '?'])
}

/// Each glob over tool names, with `allow`, `ask` or `deny`.
fn rules(settings: &Value) -> impl Iterator<Item = (&str, &str)> {
    let switches = members(&settings["tools"])
        .map(|(glob, on)| (glob, if on == false { "deny" } else { "allow" }));
    let permission = &settings["permission"];
    let actions =
        members(permission).chain([("*", permission)].into_iter().filter(|it| it.1.is_string()));
    switches.chain(actions.filter_map(|(glob, it)| Some((glob, it.as_str().or(it["*"].as_str())?))))
}
