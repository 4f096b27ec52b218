//! Hooks, which Claude Code, Codex and Gemini CLI all write as events with matchers.

use std::path::{Path, PathBuf};

use fancy_regex::Regex;
use serde_json::{Value, json};

use super::{Servers, Surveyor, items, members};
use crate::Client;
use crate::files::files_under;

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

    /// Those of the JSON files at or under `path`.
    pub(super) fn hook_files(&mut self, path: &Path) {
        for file in files_under(path, ".json") {
            let hooks = self.read(&file);
            self.hooks(&hooks["hooks"], &file);
        }
    }

    /// The same as front matter has them, a line at a time.
    pub(super) fn hooks_in_yaml(&mut self, yaml: &str, file: &Path) {
        let mut event = "";
        for line in yaml.lines().map(|line| line.trim().trim_start_matches(['-', ' '])) {
            match line.split_once(':').map(|(key, value)| (key, unquoted(value.trim()))) {
                Some((key, "")) if key.starts_with(char::is_uppercase) => event = key,
                Some(("matcher", matcher)) => {
                    self.matcher(event, &matcher.replace(r"\\", r"\"), file)
                }
                member => {
                    let command = member.filter(|it| it.0 == "command").map_or(line, |it| it.1);
                    self.hook(&json!({"command": command}), can_refuse_calls(event), file);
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
                self.hold_spelled_in(&script, "it is named by the hook");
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
            .take(3)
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

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(text)
}
