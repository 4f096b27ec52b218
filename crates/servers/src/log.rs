//! A server's recent output on disk, for `toolscout logs`. Lines come with their secrets hidden.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use toolscout_config::ServerConfig;

use crate::files::file_stem;

/// A file this large becomes the older of the two that are kept.
const FULL_BYTES: u64 = 256 << 10;

#[derive(Clone)]
pub struct Log(PathBuf);

impl Log {
    pub fn new(cache_folder: &Path, server: &ServerConfig) -> Self {
        Self(cache_folder.join("logs").join(file_stem(server) + ".log"))
    }

    /// A log that cannot be written is done without.
    pub(crate) fn add(&self, line: &str) {
        self.append(line)
            .or_else(|_| {
                fs::create_dir_all(self.0.parent().unwrap_or(&self.0))
                    .and_then(|()| self.append(line))
            })
            .ok();
    }

    fn append(&self, line: &str) -> io::Result<()> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.create(true).append(true).open(&self.0)?;
        file.write_all(
            format!("{} {line}\n", humantime::format_rfc3339_seconds(SystemTime::now())).as_bytes(),
        )?;
        if file.metadata()?.len() > FULL_BYTES {
            fs::rename(&self.0, self.0.with_extension("old"))?;
        }
        Ok(())
    }

    /// Oldest first.
    pub fn lines(&self) -> Vec<String> {
        let bytes = [self.0.with_extension("old"), self.0.clone()]
            .map(|path| fs::read(path).unwrap_or_default());
        String::from_utf8_lossy(&bytes.concat()).lines().map(String::from).collect()
    }
}
