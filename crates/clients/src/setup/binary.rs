use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toolscout_config::{Environment, Folders};
use toolscout_files::{Durability, read, replace};

use super::{Error, at};

/// The folders that `uvx`, `pipx run` and `npx` run programs from, and clean out.
const CACHES: [&str; 5] = [".cache", "Caches", "Cache", "_npx", "archive-v0"];

/// A path to toolscout that a client can still run after an upgrade, whatever its `PATH`.
pub struct Binary {
    pub path: PathBuf,
    /// The running binary, if `path` is to be a copy of it.
    pub copy_of: Option<PathBuf>,
}

impl Binary {
    pub fn find(environment: &Environment, folders: &Folders) -> io::Result<Self> {
        let running = env::current_exe()?;
        let name = format!("toolscout{}", env::consts::EXE_SUFFIX);
        let lasts =
            |path: &Path| !path.iter().any(|part| CACHES.iter().any(|cache| part == *cache));
        let real = running.canonicalize()?;
        // Package managers keep a link in `PATH` to a folder that is named for the version.
        let search_path = env::split_paths(environment.get("PATH").unwrap_or_default());
        let mut links = search_path.map(|folder| folder.join(&name));
        let link = links.find(|it| {
            it.is_absolute() && lasts(it) && it.canonicalize().is_ok_and(|it| it == real)
        });
        // A gateway is known by its name, so a download such as `toolscout-linux` is copied too.
        let named = link.or(running.ends_with(&name).then(|| running.clone()));
        Ok(match named.filter(|_| lasts(&real)) {
            Some(path) => Self { path, copy_of: None },
            None => {
                let path = std::path::absolute(folders.state.join("bin").join(name))?;
                Self { path, copy_of: Some(running) }
            }
        })
    }

    pub(super) fn install(&self) -> Result<(), Error> {
        let Some(source) = &self.copy_of else { return Ok(()) };
        let bytes = fs::read(source).map_err(at(source))?;
        let copy = || {
            if read(&self.path)?.as_ref() != Some(&bytes) {
                replace(&self.path, &bytes, Durability::Lasting)?;
            }
            fs::set_permissions(&self.path, source.metadata()?.permissions())
        };
        copy().map_err(at(&self.path))
    }
}
