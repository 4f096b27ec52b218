//! How much of its servers' tools a client sends with every turn.

use serde_json::Value;
use toolscout_config::ConfigFile;
use toolscout_search::Deferral;

use crate::place::strings;
use crate::{Client, Machine};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loading {
    Everything,
    /// Names alone, where it defers.
    Names(Deferral),
    LinePerServer,
}

impl Client {
    pub fn loading(self, machine: &Machine) -> Loading {
        let files = self.settings_files(machine).into_iter().rev();
        let settings: Vec<_> = files.filter_map(|(_, file)| ConfigFile::open(&file).ok()).collect();
        let setting =
            |keys: &[&str]| settings.iter().map(|it| it.get(keys)).find(|it| !it.is_null());
        let variable = |name: &str| {
            setting(&["env", name]).and_then(Value::as_str).or(machine.environment.non_empty(name))
        };
        match self {
            Self::ClaudeCode => {
                let mut denied =
                    settings.iter().flat_map(|it| strings(it.get(&["permissions", "deny"])));
                let betas = variable("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS");
                let model =
                    variable("ANTHROPIC_MODEL").or(setting(&["model"]).and_then(Value::as_str));
                let is_off = denied.any(|rule| rule == "ToolSearch")
                    || matches!(betas, Some("1" | "true"))
                    || model.is_some_and(|model| model.contains("claude-3"));
                match variable("ENABLE_TOOL_SEARCH").and_then(|mode| mode.parse().ok()) {
                    _ if is_off => Loading::Everything,
                    mode => Loading::Names(mode.unwrap_or(Deferral::Always)),
                }
            }
            Self::Cursor => Loading::Names(Deferral::Always),
            // Codex searches only with the models that it knows.
            Self::Codex => match setting(&["model"]).and_then(Value::as_str) {
                Some(model) if !model.starts_with("gpt-") || model.starts_with("gpt-oss") => {
                    setting(&["model_catalog_json"])
                        .map_or(Loading::Everything, |_| Loading::LinePerServer)
                }
                _ => Loading::LinePerServer,
            },
            _ => Loading::Everything,
        }
    }
}
