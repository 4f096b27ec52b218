//! Claude Code's settings as it would merge them, each with its source.

use std::fmt;

use serde_json::Value;
use toolscout_clients::{Client, Machine, Scope};
use toolscout_config::{ConfigFile, Environment};

use crate::commands::doctor::check::Check;

pub struct Settings<'a> {
    /// Later ones win.
    files: Vec<File>,
    shell: &'a Environment,
}

struct File {
    scope: Scope,
    name: String,
    values: Value,
}

#[derive(Clone)]
pub struct Setting {
    pub name: &'static str,
    pub value: String,
    /// `None` for the shell's environment.
    pub file: Option<(Scope, String)>,
}

impl<'a> Settings<'a> {
    /// Adds a check for each file that cannot be read.
    pub fn read(machine: &'a Machine, checks: &mut Vec<Check>) -> Self {
        // The file with the user's servers may set variables too, and nothing else of ours.
        let state = Client::ClaudeCode.places(machine).swap_remove(0).file;
        let env = ConfigFile::open(&state).map(|file| file.get(&["env"]).clone());
        let values = serde_json::json!({"env": env.unwrap_or_default()});
        let mut files = vec![File { scope: Scope::User, name: machine.show(&state), values }];
        for (scope, path) in Client::ClaudeCode.settings_files(machine) {
            match ConfigFile::open(&path) {
                Ok(file) => files.push(File {
                    scope,
                    name: machine.show(&path),
                    values: file.root().clone(),
                }),
                Err(error) => checks.push(Check::unreadable("settings", error)),
            }
        }
        Self { files, shell: &machine.environment }
    }

    /// A file's value replaces the shell's, and an empty one cancels it.
    pub fn variable(&self, name: &'static str) -> Option<Setting> {
        let in_shell = || Some(Setting { name, value: self.shell.get(name)?.into(), file: None });
        let setting = self.last(name, |values| &values["env"][name]).or_else(in_shell);
        setting.filter(|setting| !setting.value.trim().is_empty())
    }

    /// The variable, if it is turned on.
    pub fn switch(&self, name: &'static str) -> Option<Setting> {
        self.variable(name).filter(|setting| setting.is_any_of(&["1", "true", "yes", "on"]))
    }

    /// The model that a new session starts with, if the user has chosen one.
    pub fn model(&self) -> Option<Setting> {
        let chosen =
            self.variable("ANTHROPIC_MODEL").or_else(|| self.last("model", |it| &it["model"]));
        let chosen = chosen.or_else(|| self.variable("ANTHROPIC_DEFAULT_MODEL"))?;
        let behind_alias = match chosen.value.trim_end_matches("[1m]") {
            "haiku" => self.variable("ANTHROPIC_DEFAULT_HAIKU_MODEL"),
            "opus" => self.variable("ANTHROPIC_DEFAULT_OPUS_MODEL"),
            "sonnet" | "opusplan" => self.variable("ANTHROPIC_DEFAULT_SONNET_MODEL"),
            _ => None,
        };
        behind_alias.or(Some(chosen))
    }

    /// The rules of every scope add up, unless an administrator allows only the managed ones.
    pub fn deny_rules(&self) -> impl Iterator<Item = Setting> {
        let is_managed = |file: &File| file.scope == Scope::Managed;
        let only_managed = self
            .files
            .iter()
            .any(|file| is_managed(file) && file.values["allowManagedPermissionRulesOnly"] == true);
        self.files.iter().filter(move |file| is_managed(file) || !only_managed).flat_map(|file| {
            let rules = file.values["permissions"]["deny"].as_array().into_iter().flatten();
            rules.filter_map(|rule| file.setting("permissions.deny", rule))
        })
    }

    fn last(&self, name: &'static str, find: impl Fn(&Value) -> &Value) -> Option<Setting> {
        self.files.iter().rev().find_map(|file| file.setting(name, find(&file.values)))
    }
}

impl File {
    fn setting(&self, name: &'static str, value: &Value) -> Option<Setting> {
        let value = match value {
            Value::String(text) => text.clone(),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            _ => return None,
        };
        Some(Setting { name, value, file: Some((self.scope, self.name.clone())) })
    }
}

impl Setting {
    pub fn is_any_of(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.value.trim().eq_ignore_ascii_case(word))
    }

    pub fn is_managed(&self) -> bool {
        matches!(self.file, Some((Scope::Managed, _)))
    }

    pub fn source(&self) -> String {
        match &self.file {
            Some((scope, file)) => format!("{file} ({scope} settings)"),
            None => "the environment of this shell".into(),
        }
    }

    /// How to be rid of it.
    pub fn removal(&self) -> String {
        match &self.file {
            None => format!("unset {}", self.name),
            Some((Scope::Managed, file)) => {
                format!("ask your administrator to remove it from {file}")
            }
            Some((_, file)) => format!("remove it from {file}"),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}
