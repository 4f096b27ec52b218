//! Writes that a reader sees whole or not at all, whenever the writer is killed.
//!
//! [`replace`] is for toolscout's own files, which only the user can read. [`swap`] is for a file
//! that another program writes too: it keeps the file's links and mode, and that program's change.
//!
//! ```
//! use toolscout_files::{Durability, read, replace, swap};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("list");
//! replace(&path, b"one", Durability::Lasting)?;
//! assert!(!swap(&path, Some(b"something else"), b"two")?);
//! assert!(swap(&path, Some(b"one"), b"two")?);
//! assert_eq!(read(&path)?.as_deref(), Some(&b"two"[..]));
//! # Ok::<(), std::io::Error>(())
//! ```

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// It survives a power cut.
    Lasting,
    /// It can be made again, so the disk is not waited for.
    Rebuildable,
}

/// `None` if the file is missing.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    unless_missing(fs::read(path))
}

/// A missing file is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    unless_missing(fs::remove_file(path)).map(drop)
}

pub fn replace(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    put(draft(path, bytes, durability)?, path, durability)
}

/// Writes `bytes` if the file still holds `expected`, or is still missing, and says whether it did.
/// Clients take no lock, so the comparison comes last, just before the rename.
pub fn swap(path: &Path, expected: Option<&[u8]>, bytes: &[u8]) -> io::Result<bool> {
    let path = &unless_missing(path.canonicalize())?.unwrap_or(path.into());
    let draft = draft(path, bytes, Durability::Lasting)?;
    if let Some(old) = unless_missing(fs::metadata(path))? {
        if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    if read(path)?.as_deref() != expected {
        return Ok(false);
    }
    put(draft, path, Durability::Lasting).map(|()| true)
}

/// Makes the folders that lead to `path`, for the user alone.
pub fn make_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    Ok(folder)
}

fn draft(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(make_folder_of(path)?)?;
    file.write_all(bytes)?;
    if durability == Durability::Lasting {
        file.as_file().sync_all()?;
    }
    Ok(file)
}

fn put(draft: NamedTempFile, path: &Path, durability: Durability) -> io::Result<()> {
    draft.persist(path)?;
    if let (Durability::Lasting, Some(folder)) = (durability, path.parent()) {
        // Not every platform can sync a folder.
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
    }
    Ok(())
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
