//! Moves a client's servers behind the gateway, and back.
//!
//! A server's entry goes to a profile exactly as it was written, so it can come back the same way.
//! Files are written in an order that loses nothing if it stops anywhere: backups and the record,
//! the profile, and last the file that the servers leave.

mod apply;
mod binary;
mod drift;
mod elsewhere;
mod gateway;
mod git;
mod plan;
mod profile;
mod record;
mod restore;
mod servers;
mod undo;

use std::io;
use std::path::{Path, PathBuf};

use toolscout_config::Folders;

pub use self::apply::Change;
pub use self::binary::Binary;
pub use self::servers::{Candidate, Move};
pub use self::undo::{Return, Undo};
use crate::Machine;

/// What the moves of one run have in common.
pub struct Setup {
    pub machine: Machine,
    pub folders: Folders,
    pub binary: Binary,
    /// Whether files that git tracks may be edited.
    pub edits_tracked: bool,
    /// Whether the current project's servers may be started without a client's approval.
    pub trusts_project: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] toolscout_config::Error),
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: io::Error },
    #[error("{} is from a newer toolscout: upgrade it", path.display())]
    Newer { path: PathBuf },
    #[error("{} is damaged ({reason}); your files as they were are in the folder beside it", path.display())]
    Damaged { path: PathBuf, reason: serde_json::Error },
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |reason| Error::File { path: path.into(), reason }
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
