use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use toolscout_config::{Environment, repository_of};
use toolscout_files::{Durability, make_folder_of, replace};

/// Whether git tracks the file, or what it links to. In a repository that git cannot be asked
/// about, it counts as tracked.
pub fn is_tracked(file: &Path, environment: &Environment) -> bool {
    let Ok(file) = file.canonicalize() else { return false };
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
    if repository_of(folder).is_none() {
        return false;
    }
    let mut git = Command::new("git");
    // Inside a git hook, these would point at another repository or index.
    let is_about_git = |name: &std::ffi::OsStr| name.to_string_lossy().starts_with("GIT_");
    git.env_clear().envs(environment.iter().filter(|(name, _)| !is_about_git(name)));
    // A repository's own config could name a program to run here.
    git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "-C"]).arg(folder);
    git.args(["ls-files", "--"]).arg(name).stdin(Stdio::null());
    !git.output().is_ok_and(|answer| answer.status.success() && answer.stdout.is_empty())
}

/// Settings are often kept in a repository, where a new file with keys would be one `git add` from
/// being shared.
pub fn keep_out_of_git(private: &Path) -> io::Result<()> {
    let ignore = private.with_file_name(".gitignore");
    if repository_of(&make_folder_of(private)?.canonicalize()?).is_some() && !ignore.exists() {
        replace(&ignore, b"*\n", Durability::Lasting)?;
    }
    Ok(())
}
