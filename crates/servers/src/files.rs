//! How the pool names and writes its files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use toolscout_config::ServerConfig;
use toolscout_search::{names, tidy};

/// The same for one server of one config file, however its definition changes.
pub(crate) fn file_stem(server: &ServerConfig) -> String {
    let key =
        blake3::hash(format!("{}\0{}", server.file.to_string_lossy(), server.name).as_bytes())
            .to_hex();
    format!("{}-{}", tidy::cut(&names::cleaned(&server.name), 40), &key[..16])
}

/// Readers see the old file or the new one, never a part. Only the user can read it. What
/// `must_last` survives a power cut too.
pub(crate) fn replace(path: &Path, text: &str, must_last: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if must_last {
        file.as_file().sync_data()?;
    }
    file.persist(path)?;
    Ok(())
}
