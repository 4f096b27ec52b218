//! Where each client keeps its files.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Scope::{Local, Managed, Project, User};
use crate::{Client, Machine, Place, Scope};

/// Deep enough for a plugin's subagents.
const MAX_DEPTH: usize = 6;

impl Client {
    /// Whether the user has run it here. No program is looked for or started.
    pub fn is_installed(self, machine: &Machine) -> bool {
        self.user_folder(machine).exists()
            || self.places(machine).iter().any(|it| it.scope == User && it.file.exists())
    }

    pub fn user_folder(self, machine: &Machine) -> PathBuf {
        let home = &machine.home;
        match self {
            Self::ClaudeCode => {
                machine.variable("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude"))
            }
            Self::ClaudeDesktop => machine.app_data().join("Claude"),
            Self::Cursor => home.join(".cursor"),
            Self::VsCode => machine.app_data().join("Code").join("User"),
            Self::Codex => machine.variable("CODEX_HOME").unwrap_or(home.join(".codex")),
            Self::Gemini => {
                machine.variable("GEMINI_CLI_HOME").unwrap_or(home.clone()).join(".gemini")
            }
            Self::OpenCode => machine.xdg_config().join("opencode"),
        }
    }

    pub fn managed_folder(self, machine: &Machine) -> PathBuf {
        let (linux, macos, windows) = match self {
            Self::ClaudeCode => {
                let macos = "/Library/Application Support/ClaudeCode";
                return machine.system("/etc/claude-code", macos, r"C:\Program Files\ClaudeCode");
            }
            Self::Codex => {
                return machine.system("/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex");
            }
            Self::ClaudeDesktop => ("claude-desktop", "Claude", "Claude"),
            Self::Cursor => ("cursor", "Cursor", "Cursor"),
            Self::VsCode => ("vscode", "Code", "Code"),
            Self::Gemini => ("gemini-cli", "GeminiCli", "gemini-cli"),
            Self::OpenCode => ("opencode", "opencode", "opencode"),
        };
        machine.system(
            &format!("/etc/{linux}"),
            &format!("/Library/Application Support/{macos}"),
            &format!(r"C:\ProgramData\{windows}"),
        )
    }

    /// Where it looks for servers when it runs in the current project. Later places win.
    pub fn places(self, machine: &Machine) -> Vec<Place> {
        self.places_in(machine, &machine.project)
    }

    /// The files of its settings, whether they exist or not. Later ones win.
    pub fn settings_files(self, machine: &Machine) -> Vec<(Scope, PathBuf)> {
        self.settings_files_in(machine, &machine.project)
    }

    pub(crate) fn places_in(self, machine: &Machine, project: &Path) -> Vec<Place> {
        let (user, managed) = (self.user_folder(machine), self.managed_folder(machine));
        let files = match self {
            Self::ClaudeCode => vec![
                (User, claude_state_file(machine)),
                (Project, project.join(".mcp.json")),
                (Local, claude_state_file(machine)),
                (Managed, managed.join("managed-mcp.json")),
            ],
            Self::Cursor => once_each([
                (User, user.join("mcp.json")),
                (Project, project.join(".cursor").join("mcp.json")),
            ]),
            Self::VsCode => {
                vec![
                    (User, user.join("mcp.json")),
                    (Project, project.join(".vscode").join("mcp.json")),
                ]
            }
            _ => self.settings_files_in(machine, project),
        };
        let place = |(scope, file)| {
            let project = ["projects".into(), claude_project_key(project)];
            let keys = project.into_iter().filter(|_| scope == Local);
            Place { scope, file, keys: keys.chain([self.servers_key().into()]).collect() }
        };
        files.into_iter().map(place).collect()
    }

    pub(crate) fn settings_files_in(
        self,
        machine: &Machine,
        project: &Path,
    ) -> Vec<(Scope, PathBuf)> {
        let (user, managed) = (self.user_folder(machine), self.managed_folder(machine));
        let named = |scope, variable| machine.variable(variable).map(|file| (scope, file));
        let within = |scope, folder: &Path, names: &[&str]| {
            Vec::from_iter(names.iter().map(|name| (scope, folder.join(name))))
        };
        let files = match self {
            Self::ClaudeCode => vec![
                within(User, &user, &["settings.json"]),
                within(Project, &project.join(".claude"), &["settings.json"]),
                within(Local, &project.join(".claude"), &["settings.local.json"]),
                within(Managed, &managed, &["managed-settings.json"]),
                files_under(&managed.join("managed-settings.d"), ".json")
                    .map(|it| (Managed, it))
                    .collect(),
                within(Managed, &user, &["remote-settings.json"]),
            ],
            Self::ClaudeDesktop => vec![within(User, &user, &["claude_desktop_config.json"])],
            Self::Cursor => vec![
                within(User, &user, &["cli-config.json", "permissions.json", "hooks.json"]),
                within(Project, &project.join(".cursor"), &["cli.json", "hooks.json"]),
                within(Managed, &managed, &["hooks.json"]),
            ],
            Self::VsCode => vec![
                within(User, &user, &["settings.json"]),
                within(Project, &project.join(".vscode"), &["settings.json"]),
                within(Managed, &managed, &["policy.json"]),
            ],
            Self::Codex => vec![
                within(User, &user, &["config.toml"]),
                within(Project, &project.join(".codex"), &["config.toml"]),
                within(
                    Managed,
                    &managed,
                    &["config.toml", "managed_config.toml", "requirements.toml"],
                ),
            ],
            Self::Gemini => vec![
                within(User, &user, &["settings.json"]),
                within(Project, &project.join(".gemini"), &["settings.json"]),
                within(Managed, &managed, &["system-defaults.json", "settings.json"]),
                Vec::from_iter(named(Managed, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")),
                Vec::from_iter(named(Managed, "GEMINI_CLI_SYSTEM_SETTINGS_PATH")),
            ],
            Self::OpenCode => {
                let names = &["opencode.json", "opencode.jsonc"];
                vec![
                    within(User, &user, names),
                    within(User, &user, &["config.json"]),
                    Vec::from_iter(named(User, "OPENCODE_CONFIG")),
                    within(Project, project, names),
                    within(Project, &project.join(".opencode"), names),
                    within(Managed, &managed, names),
                ]
            }
        };
        once_each(files.concat())
    }
}

/// Claude Code's `.claude.json`, which holds the user's servers and what it knows of each project.
pub(crate) fn claude_state_file(machine: &Machine) -> PathBuf {
    machine.variable("CLAUDE_CONFIG_DIR").unwrap_or(machine.home.clone()).join(".claude.json")
}

pub(crate) fn claude_project_key(project: &Path) -> String {
    project.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// What lies directly in `folder`, if that can be read.
pub(crate) fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The files below `folder` whose names end so, in order.
pub(crate) fn files_under(folder: &Path, ending: &str) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH).sort_by_file_name();
    let found = walk.into_iter().filter_entry(|it| it.file_name() != "node_modules").flatten();
    let files = found.filter(|it| it.file_type().is_file()).map(|it| it.into_path());
    files.filter(move |path| path.to_string_lossy().ends_with(ending))
}

/// In the home folder, a project's files are the user's own.
fn once_each(files: impl IntoIterator<Item = (Scope, PathBuf)>) -> Vec<(Scope, PathBuf)> {
    let mut seen = std::collections::HashSet::new();
    let is_new =
        |(_, path): &(Scope, PathBuf)| seen.insert(path.canonicalize().unwrap_or(path.clone()));
    files.into_iter().filter(is_new).collect()
}
