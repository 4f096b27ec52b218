use std::path::{Component, Path, PathBuf};

use toolscout_config::{Environment, Error, project_of};

/// Stands in for `/` when system-wide settings are looked for.
const SYSTEM_ROOT: &str = "TOOLSCOUT_SYSTEM_ROOT";

/// The folders that clients' files are found from. All of them follow from the environment.
pub struct Machine {
    pub environment: Environment,
    pub home: PathBuf,
    pub current_folder: PathBuf,
    /// The repository that the current folder lies in, or else that folder.
    pub project: PathBuf,
}

impl Machine {
    pub fn new(environment: Environment) -> Result<Self, Error> {
        let unset = || Error::Variable { name: "HOME", problem: "it is not set".into() };
        let home = environment.home().ok_or_else(unset)?.to_owned();
        let current_folder = std::env::current_dir().unwrap_or(home.clone());
        let project = project_of(&current_folder).into();
        Ok(Self { environment, home, current_folder, project })
    }

    /// `path` as a person would write it.
    pub fn show(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.home).map(|rest| Path::new("~").join(rest));
        short.as_deref().unwrap_or(path).display().to_string()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<PathBuf> {
        self.environment.non_empty(name).map(|path| self.current_folder.join(path))
    }

    pub(crate) fn xdg_config(&self) -> PathBuf {
        self.variable("XDG_CONFIG_HOME").unwrap_or(self.home.join(".config"))
    }

    /// Where desktop programs keep their settings.
    pub(crate) fn app_data(&self) -> PathBuf {
        match std::env::consts::OS {
            "macos" => self.home.join("Library/Application Support"),
            "windows" => self.variable("APPDATA").unwrap_or(self.home.join("AppData/Roaming")),
            _ => self.xdg_config(),
        }
    }

    /// The one of these system-wide folders that belongs to this platform.
    pub(crate) fn system(&self, linux: &str, macos: &str, windows: &str) -> PathBuf {
        let path = Path::new(match std::env::consts::OS {
            "macos" => macos,
            "windows" => windows,
            _ => linux,
        });
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.variable(SYSTEM_ROOT).map_or(path.into(), |root| root.join(PathBuf::from_iter(names)))
    }
}
