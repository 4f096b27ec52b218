//! Files that only the user can read, and a lock between processes.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use toolscout_files::Durability;
pub(super) use toolscout_files::{read, remove};

use crate::web::REQUEST_TIMEOUT;

/// Longer than anyone has reason to hold the lock.
const LOCK_TIMEOUT: Duration = REQUEST_TIMEOUT.saturating_mul(4);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(15);

/// Changes when the file is replaced. `None` if it is missing.
pub(crate) type Stamp = Option<(SystemTime, u64)>;

pub(super) fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    let mark = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let mark = metadata.len();
    Some((metadata.modified().ok()?, mark))
}

pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    make_folder_of(path)?;
    toolscout_files::replace(path, bytes, Durability::Lasting)
}

/// Held until the file is dropped or its process ends.
pub(super) async fn lock(path: &Path) -> io::Result<File> {
    make_folder_of(path)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).write(true).truncate(false).open(path)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                return Err(io::Error::new(ErrorKind::TimedOut, "another process holds this lock"));
            }
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL_INTERVAL).await,
        }
    }
}

fn make_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = toolscout_files::make_folder_of(path)?;
    // It may have been there before, with a wider mode.
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(folder)
}
