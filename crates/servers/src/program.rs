//! Finds a command as Windows' shells do. There `npx` is `npx.cmd`, which starting a process by
//! name never finds. The standard library then quotes the arguments for a batch file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use toolscout_config::Launch;

/// The last `PATH` among `variables` counts, in any case of its name.
pub(crate) fn find<'a>(
    launch: &Launch,
    variables: impl Iterator<Item = (&'a OsStr, &'a OsStr)>,
) -> Option<PathBuf> {
    let path = variables.filter(|(name, _)| name.eq_ignore_ascii_case("PATH")).last();
    let folder = std::path::absolute(launch.cwd.as_deref().unwrap_or(Path::new("."))).ok()?;
    which::which_in(&launch.command, path.map(|(_, value)| value), folder).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_own_path_is_searched_under_any_spelling() {
        let this = std::env::current_exe().unwrap();
        let command = this.file_stem().unwrap().to_str().unwrap().into();
        let launch = Launch { command, ..Launch::default() };
        let inherited = (OsStr::new("PATH"), OsStr::new("nowhere"));
        let own = (OsStr::new("Path"), this.parent().unwrap().as_os_str());
        assert_eq!(find(&launch, [inherited, own].into_iter()), Some(this.clone()));
        assert_eq!(find(&launch, [own, inherited].into_iter()), None);
    }
}
