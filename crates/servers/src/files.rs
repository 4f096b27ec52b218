//! How the pool names its files.

use toolscout_config::ServerConfig;
use toolscout_search::{names, tidy};

/// The same for one server of one config file, however its definition changes.
pub(crate) fn file_stem(server: &ServerConfig) -> String {
    let key =
        blake3::hash(format!("{}\0{}", server.file.to_string_lossy(), server.name).as_bytes())
            .to_hex();
    format!("{}-{}", tidy::cut(&names::cleaned(&server.name), 40), &key[..16])
}
