use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {reason}", path.display())]
    Read { path: PathBuf, reason: io::Error },
    #[error("cannot write {}: {reason}", path.display())]
    Write { path: PathBuf, reason: io::Error },
    #[error("another program changed {} meanwhile, so it was left as it is; try again", path.display())]
    Changed { path: PathBuf },
    #[error("cannot edit {}: {problem}", path.display())]
    Edit { path: PathBuf, problem: String },
    /// The line itself is not quoted, since it may hold a key.
    #[error("{}:{line}:{column}: {problem}\n  fix: {fix}", path.display())]
    Invalid { path: PathBuf, line: usize, column: usize, problem: String, fix: String },
    #[error("{name}: {problem}")]
    Variable { name: &'static str, problem: String },
    #[error("no home folder is known: set TOOLSCOUT_HOME")]
    NoHome,
}

impl Error {
    /// A problem at byte `at` of a file's `text`.
    pub(crate) fn within(path: &Path, text: &str, at: usize, problem: String, fix: &str) -> Self {
        Self::at(path, &text[..text.floor_char_boundary(at)], problem, fix)
    }

    /// A problem at the place in a file that follows the text `before`.
    pub(crate) fn at(path: &Path, before: &str, problem: String, fix: &str) -> Self {
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        Self::Invalid {
            path: path.to_owned(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            problem,
            fix: fix.to_owned(),
        }
    }
}
