use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::{Environment, Error};

/// Where toolscout keeps its own files.
#[derive(Clone, Debug)]
pub struct Folders {
    /// The config that is read when none is named.
    pub config_file: PathBuf,
    /// What can be rebuilt.
    pub cache: PathBuf,
    /// What cannot: logins and approvals.
    pub state: PathBuf,
}

impl Folders {
    /// Everything in one folder.
    pub fn under(home: &Path) -> Self {
        Self {
            config_file: home.join("config.json"),
            cache: home.join("cache"),
            state: home.join("state"),
        }
    }

    pub fn find(environment: &Environment) -> Result<Self, Error> {
        if let Some(home) = environment.non_empty("TOOLSCOUT_HOME").map(PathBuf::from) {
            return Ok(Self::under(&home));
        }
        let platform = etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?;
        Ok(Self {
            config_file: platform.config_dir().join("toolscout").join("config.json"),
            cache: platform.cache_dir().join("toolscout"),
            state: platform.state_dir().unwrap_or_else(|| platform.data_dir()).join("toolscout"),
        })
    }
}

/// The top of the git work tree that `path` lies in.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The project that work in `folder` belongs to: its repository, or else itself.
pub fn project_of(folder: &Path) -> &Path {
    repository_of(folder).unwrap_or(folder)
}
