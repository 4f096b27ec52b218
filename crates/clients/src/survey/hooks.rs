//! Hooks, which Claude Code, Codex and Gemini CLI all write as events with matchers.

use std::path::{Path, PathBuf};

use fancy_regex::Regex;
use serde_json::Value;
use toolscout_config::read_text;

use super::{Servers, Surveyor, items, members};
use crate::Client;

const NAMED: &str = "it is named by a hook in";
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

impl Surveyor<'_> {
    pub(super) fn hooks(&mut self, events: &Value, file: &Path) {
        for (event, groups) in members(events) {
            for group in items(groups) {
                self.matcher(event, group["matcher"].as_str().unwrap_or_default(), file);
                for hook in items(&group["hooks"]) {
                    self.hook(hook, can_refuse_calls(event), file);
                }
            }
        }
    }

    fn matcher(&mut self, event: &str, matcher: &str, file: &Path) {
        let is_list = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_- ,|".contains(c));
        let pattern = match matcher.trim() {
            "" | "*" => String::new(),
            list if is_list && self.client == Client::ClaudeCode => {
                format!("^({})$", list.replace(',', "|").replace(' ', ""))
            }
            pattern => pattern.into(),
        };
        let Ok(regex) = Regex::new(&pattern) else {
            return self.hold_spelled(matcher, NAMED, file);
        };
        let finds = |name: &str| regex.is_match(name).unwrap_or(true);
        if event.starts_with("Elicitation") {
            match finds(self.gateway) {
                true => {
                    self.hold(Servers::Every, "the gateway's questions would go to a hook in", file)
                }
                false => self.hold(Servers::In(matcher.into()), NAMED, file),
            }
        } else if event.contains("Tool") || event.starts_with("Permission") {
            // A hook on every tool goes on seeing every call.
            if finds("Bash")
                && self.gateway_tools().iter().all(|tool| finds(tool))
                && !matcher.contains("mcp")
            {
                return;
            }
            // The pattern itself tells which servers a part like `mcp__(a|b)` means.
            let spelled = matcher.split('|').filter(|part| !part.contains('('));
            self.hold_spelled(
                &Vec::from_iter(spelled).join(" ").replace("mcp__.", " "),
                NAMED,
                file,
            );
            self.hold(Servers::Matching(regex), NAMED, file);
        }
    }

    pub(super) fn hook(&mut self, hook: &Value, reads_script: bool, file: &Path) {
        self.hold_spelled(&hook.to_string(), NAMED, file);
        if let Some(server) = hook["server"].as_str() {
            self.hold(Servers::Named(server.into()), NAMED, file);
        }
        let line = hook["command"].as_str().filter(|_| reads_script).unwrap_or_default();
        let words = shlex::split(line).unwrap_or_default();
        let arguments = crate::place::strings(&hook["args"]).filter(|_| reads_script);
        for word in words.iter().map(String::as_str).chain(arguments) {
            for script in self.scripts_called(word, file) {
                let text = read_text(&script).unwrap_or_default();
                self.hold_spelled(&text, "it is named by the hook", &script);
            }
        }
    }

    /// The files that a word of a hook's command may mean. A leading variable stands for a folder.
    fn scripts_called(&self, word: &str, settings: &Path) -> Vec<PathBuf> {
        let rest =
            word.split_once('/').filter(|_| word.starts_with(['$', '~'])).map_or(word, |it| it.1);
        let folders = settings
            .ancestors()
            .skip(1)
            .take(2)
            .chain([&*self.machine.home, &self.machine.project]);
        let is_script = |path: &PathBuf| {
            path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCRIPT_BYTES)
        };
        folders.map(|folder| folder.join(rest)).filter(is_script).collect()
    }
}

fn can_refuse_calls(event: &str) -> bool {
    ["PreToolUse", "PermissionRequest", "BeforeTool"].contains(&event)
}
