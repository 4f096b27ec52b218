//! One server's list on disk. The file's name is a hash of all that could change the list, and its
//! modification time is the list's age. It holds a checksum, a JSON header and each tool's JSON, with
//! a separator between them, so that a start need not parse what was checked when it was listed.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use toolscout_config::{ServerConfig, Transport};
use toolscout_files::{Durability, replace};
use toolscout_json::{Object, ObjectWriter, Raw, quote};
use toolscout_mcp::Era;
use toolscout_oauth::Login;

use crate::listing::{Listing, OTHER_LISTS, read_tools};
use crate::pool::Shared;

const VERSION: u64 = 3;

/// No JSON holds this character raw.
const SEPARATOR: char = '\u{1e}';

/// Brackets a secret's number where the secret stood. JSON cannot hold this character raw, so the
/// swap is undone exactly; the secret is known again whenever the file's name is.
const SECRET_MARK: char = '\u{1}';

#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
    identity: String,
    login: Option<Arc<Login>>,
    /// As they are spelled inside JSON strings.
    secrets: Vec<String>,
}

impl Cache {
    /// `None` if the cache is off, or the server can never start.
    pub fn new(
        shared: &Shared,
        config: &ServerConfig,
        tenant: &str,
        login: Option<Arc<Login>>,
    ) -> Option<Self> {
        let definition =
            match config.transport.as_ref().ok().filter(|_| shared.config().startup.use_cache)? {
                Transport::Stdio(launch) => {
                    let folder =
                        shared.working_folder.join(launch.cwd.as_deref().unwrap_or(Path::new("")));
                    serde_json::json!([
                        launch.command,
                        launch.args,
                        launch.env,
                        folder.to_string_lossy()
                    ])
                }
                Transport::Remote(remote) => {
                    // A helper may print other credentials in another folder.
                    let folder = remote
                        .headers_helper
                        .as_ref()
                        .map(|_| shared.working_folder.to_string_lossy());
                    serde_json::json!([remote.url, remote.headers, remote.headers_helper, folder])
                }
            };
        let secrets: Vec<_> = config
            .secrets
            .values()
            .map(quote)
            .map(|json| json[1..json.len() - 1].to_owned())
            .collect();
        let identity =
            serde_json::json!([VERSION, config.name, tenant, definition, secrets]).to_string();
        Some(Self { folder: shared.folders.cache.join("lists"), identity, login, secrets })
    }

    /// Worked out each time, since the user may log in or out while we run.
    fn list_file(&self) -> PathBuf {
        let login = self.login.as_ref().and_then(|login| login.identity()).unwrap_or_default();
        let key = blake3::hash(format!("{}{login}", self.identity).as_bytes()).to_hex();
        self.folder.join(format!("{}.list", &key[..32]))
    }

    /// `None` for a file that is missing, damaged or in another format.
    pub fn load(&self, config: &ServerConfig) -> Option<Listing> {
        let path = self.list_file();
        let (listed_at, stored) = (modified(&path)?, fs::read_to_string(path).ok()?);
        let (checksum, stored) = stored.split_once(SEPARATOR)?;
        (checksum.parse() == Ok(crc32fast::hash(stored.as_bytes()))).then_some(())?;
        let text = self.reveal(stored)?;
        let mut records = text.split(SEPARATOR);
        let file = Object::parse(records.next()?).ok()?;
        let others =
            OTHER_LISTS.iter().filter_map(|&(_, _, key)| Some((key, file.get(key)?.text().into())));
        Some(Listing {
            server: read_tools(config, &file.str("instructions")?, records.map(Raw::trusted))
                .into(),
            era: if file.bool("modern")? { Era::Modern } else { Era::Legacy },
            capabilities: file.get("capabilities")?.text().into(),
            listed_for: file.get("listedFor")?.text().into(),
            others: others.collect(),
            listed_at,
        })
    }

    pub fn store(&self, listing: &Listing) -> io::Result<()> {
        let file = ObjectWriter::new()
            .raw("modern", (listing.era == Era::Modern).to_string())
            .raw("capabilities", &listing.capabilities)
            .raw("listedFor", &listing.listed_for)
            .string("instructions", &listing.server.instructions);
        let file = listing.others.iter().fold(file, |file, (key, items)| file.raw(key, items));
        let mut stored = self.conceal(Raw::trusted(&file.finish())).into_owned();
        for tool in &listing.server.tools {
            stored.push(SEPARATOR);
            stored.push_str(&self.conceal(tool.definition()));
        }
        let checksum = crc32fast::hash(stored.as_bytes());
        let file = format!("{checksum}{SEPARATOR}{stored}");
        replace(&self.list_file(), file.as_bytes(), Durability::Rebuildable)?;
        fs::remove_file(self.failure_file()).ok();
        Ok(())
    }

    fn conceal<'a>(&self, json: Raw<'a>) -> Cow<'a, str> {
        if self.secrets.is_empty() {
            return json.text().into();
        }
        // Servers escape strings in their own ways; a secret must have one spelling to be found.
        let hide = |text: String, (number, secret): (usize, &String)| {
            text.replace(secret, &format!("{SECRET_MARK}{number}{SECRET_MARK}"))
        };
        self.secrets.iter().enumerate().fold(json.compact(), hide).into()
    }

    fn reveal<'a>(&self, stored: &'a str) -> Option<Cow<'a, str>> {
        if self.secrets.is_empty() {
            return Some(stored.into());
        }
        let pieces =
            stored.split(SECRET_MARK).enumerate().map(|(position, piece)| match position % 2 {
                0 => Some(piece),
                _ => self.secrets.get(piece.parse::<usize>().ok()?).map(String::as_str),
            });
        pieces.collect()
    }

    fn failure_file(&self) -> PathBuf {
        self.list_file().with_extension("failed")
    }

    pub fn note_failure(&self) -> io::Result<()> {
        replace(&self.failure_file(), b"", Durability::Rebuildable)
    }

    /// When the last start failed, in any process, if none has succeeded since.
    pub fn failed_at(&self) -> Option<SystemTime> {
        modified(&self.failure_file())
    }

    /// The right to refresh this list, held until the file is dropped, or `None` while another
    /// process has it. Where no lock can be made there is no shared cache to guard either.
    pub fn lock(&self) -> Option<Option<File>> {
        let Ok(file) = File::create(self.list_file().with_extension("lock")) else {
            return Some(None);
        };
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => None,
            _ => Some(Some(file)),
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}
