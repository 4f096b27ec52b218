use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::document::{Document, Node, closest};
use crate::{Environment, Error, ServerConfig, Settings, Startup};

const SERVERS: &str = "mcpServers";
const SETTINGS: &str = "toolscout";
const TOOL_SEARCH: &str = "TOOLSCOUT_TOOL_SEARCH";

/// Everything that the config files and the environment say.
#[derive(Clone)]
pub struct Config {
    pub servers: Vec<ServerConfig>,
    pub settings: Settings,
    pub startup: Startup,
    pub environment: Environment,
    /// The files that `--config` named, for a command that the user is told to run.
    pub named_files: Vec<PathBuf>,
    pub has_empty_file: bool,
}

/// A text file in UTF-8, or in the encoding that its byte order mark names.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes =
        std::fs::read(path).map_err(|reason| Error::Read { path: path.to_owned(), reason })?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        // A guessed character could end up in a path or a key.
        (text, _, true) => {
            let before = text.split('\u{fffd}').next().unwrap_or_default();
            Err(Error::at(path, before, "this is not UTF-8".into(), "save the file as UTF-8"))
        }
    }
}

impl Config {
    pub fn load(paths: &[PathBuf], environment: &Environment) -> Result<Self, Error> {
        let files = paths.iter().map(|path| Ok((path.clone(), read_text(path)?)));
        Self::parse(&files.collect::<Result<Vec<_>, Error>>()?, environment)
    }

    /// A later file's server replaces an earlier one of the same name, whole.
    pub fn parse(files: &[(PathBuf, String)], environment: &Environment) -> Result<Self, Error> {
        let mut config = Self {
            servers: Vec::new(),
            settings: Settings::default(),
            startup: Startup::read(environment)?,
            environment: environment.clone(),
            named_files: Vec::new(),
            has_empty_file: false,
        };
        for (path, text) in files {
            match Document::parse(path, text)?.root() {
                Some(root) => config.read(root)?,
                None => config.has_empty_file = true,
            }
        }
        if let Some(mode) = environment.non_empty(TOOL_SEARCH) {
            let invalid =
                |error| Error::Variable { name: TOOL_SEARCH, problem: format!("{error}") };
            config.settings.tool_search = mode.parse().map_err(invalid)?;
        }
        Ok(config)
    }

    fn read(&mut self, root: Node<'_>) -> Result<(), Error> {
        let members = root.members()?;
        for member in &members {
            match member.key {
                SERVERS => self.read_servers(*member)?,
                SETTINGS => self.settings.read(*member, &self.environment)?,
                // Ignoring a misspelt key would drop every rule under it.
                other if closest(other, &[SERVERS, SETTINGS]).is_some() => {
                    return Err(member.unknown(&[SERVERS, SETTINGS]));
                }
                _ => {}
            }
        }
        if !members.is_empty()
            && !members.iter().any(|member| [SERVERS, SETTINGS].contains(&member.key))
        {
            let fix = r#"put the servers in {"mcpServers": { ... }}"#;
            return Err(root.error(format!("there is no {SERVERS:?} here"), fix));
        }
        Ok(())
    }

    fn read_servers(&mut self, node: Node<'_>) -> Result<(), Error> {
        let earlier: HashMap<_, _> =
            self.servers.iter().enumerate().map(|(at, s)| (s.name.clone(), at)).collect();
        for entry in node.members()? {
            if entry.key == SETTINGS
                && entry.members()?.iter().any(|member| member.key == "permissions")
            {
                let fix = format!("move it out of {SERVERS:?}, to the top level");
                return Err(entry.error("these settings stand among the servers", &fix));
            }
            let server = ServerConfig::read(entry, &self.environment)?;
            match earlier.get(entry.key) {
                Some(&at) => self.servers[at] = server,
                None => self.servers.push(server),
            }
        }
        Ok(())
    }

    /// A command about `server` as a shell would need it, with the files that define the server.
    pub fn command_line(&self, command: &str, server: &str) -> String {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let files = self
            .named_files
            .iter()
            .map(|file| format!(" --config {}", quoted(&file.to_string_lossy())));
        format!("toolscout {command} {}{}", quoted(server), files.collect::<String>())
    }

    /// What `server`'s process inherits: nothing of ours, and nothing meant for other servers.
    pub fn inherited_by(&self, server: &ServerConfig) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.environment.iter().filter(|(name, _)| {
            let name = name.to_str().unwrap_or_default();
            let is_mentioned_by = |server: &ServerConfig| server.mentioned.contains(name);
            !name.starts_with("TOOLSCOUT_")
                && self.settings.http.mentions.iter().all(|(of_token, _)| of_token != name)
                && (is_mentioned_by(server) || !self.servers.iter().any(is_mentioned_by))
        })
    }
}
