//! The rules that Claude Code has now. It cannot apply them to tools behind the gateway, so the
//! gateway does, and one that was added after `setup`, or in a new project, holds all the same.

use std::collections::BTreeSet;
use std::path::PathBuf;

use toolscout_config::{Config, ConfigFile, project_of};

use crate::survey::{claude_restrictions, may_cover};
use crate::{Client, Machine, Scope};

/// The files of those rules, whether they exist or not, if `config` has servers from Claude Code.
pub fn files(config: &Config) -> BTreeSet<PathBuf> {
    let is_its_own = |file: &PathBuf| file.ends_with(".claude.json") || file.ends_with(".mcp.json");
    let machine =
        config.origins.iter().any(is_its_own).then(|| Machine::new(config.environment.clone()));
    let Some(Ok(machine)) = machine else { return BTreeSet::new() };
    // A project's files are read only where Claude Code names the project.
    let project = machine.variable("CLAUDE_PROJECT_DIR");
    let folder = project.as_ref().unwrap_or(&machine.home);
    let files =
        [folder, project_of(folder)].map(|it| Client::ClaudeCode.settings_files_in(&machine, it));
    let counts = |scope| project.is_some() || matches!(scope, Scope::User | Scope::Managed);
    files.into_iter().flatten().filter(|(scope, _)| counts(*scope)).map(|(_, file)| file).collect()
}

/// Only ever restricts. A rule on arguments holds for every call of its tool, and a file that
/// cannot be parsed is skipped, as Claude Code skips it.
pub fn add_to(config: &mut Config) {
    for file in files(config).iter().flat_map(|file| ConfigFile::open(file)) {
        for (permission, _, glob) in claude_restrictions(file.get(&["permissions"])) {
            let mut prefixes =
                config.servers.iter().map(|it| Client::ClaudeCode.tool_prefix(&it.name));
            if prefixes.any(|prefix| may_cover(glob, &prefix)) {
                config.settings.permissions.add(permission, glob);
            }
        }
    }
}
