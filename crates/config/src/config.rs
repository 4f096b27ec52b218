use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::document::{Document, Node, closest};
use crate::filter::ToolFilter;
use crate::format::{Origin, SERVERS, SETTINGS, Section};
use crate::{Environment, Error, ServerConfig, Settings, Startup, read_text};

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
    /// The clients' files that servers were moved from.
    pub origins: Vec<PathBuf>,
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
            origins: Vec::new(),
        };
        for (path, text) in files {
            match Document::parse(path, text)?.root() {
                Some(root) => config.read(root, path)?,
                None => config.has_empty_file = true,
            }
        }
        if let Some(mode) = environment.non_empty(TOOL_SEARCH) {
            let invalid =
                |error| Error::Variable { name: TOOL_SEARCH, problem: format!("{error}") };
            config.settings.set_tool_search(mode.parse().map_err(invalid)?);
        }
        Ok(config)
    }

    fn read(&mut self, root: Node<'_>, path: &Path) -> Result<(), Error> {
        let origin = Origin::of(root, path, &self.environment)?;
        self.origins.extend(origin.is_elsewhere.then(|| origin.file.clone()));
        let sections = Section::find(root, &origin)?;
        let is_near_ours = |key: &str| closest(key, &[SERVERS, SETTINGS]).is_some();
        for member in root.members_where(is_near_ours)? {
            match member.key {
                SETTINGS => self.settings.read(member, &self.environment)?,
                key if key == SERVERS || sections.iter().any(|it| it.place == [key]) => {}
                // Ignoring a misspelt key would drop every rule under it.
                _ => return Err(member.unknown(&[SERVERS, SETTINGS])),
            }
        }
        if sections.is_empty() && !root.has(SETTINGS) && !root.members()?.is_empty() {
            let fix = r#"put the servers in {"mcpServers": { ... }}"#;
            return Err(root.error(format!("there is no {SERVERS:?} here"), fix));
        }
        sections.iter().try_for_each(|section| self.read_servers(root, section, &origin))
    }

    fn read_servers(
        &mut self,
        root: Node<'_>,
        section: &Section<'_>,
        origin: &Origin,
    ) -> Result<(), Error> {
        let earlier: HashMap<_, _> =
            self.servers.iter().enumerate().map(|(at, s)| (s.name.clone(), at)).collect();
        for entry in section.node.members()? {
            if entry.key == SETTINGS && entry.has("permissions") {
                let fix = format!("move it out of {SERVERS:?}, to the top level");
                return Err(entry.error("these settings stand among the servers", &fix));
            }
            let server = ServerConfig::read(entry, section, origin, &self.environment)?;
            let filters = &mut self.settings.permissions.filters;
            match ToolFilter::read(root, entry, section.format)? {
                Some(filter) => filters.insert(server.name.clone(), filter),
                None => filters.remove(&server.name),
            };
            let start_timeout = server.start_timeout.unwrap_or_default();
            self.startup.start_timeout = self.startup.start_timeout.max(start_timeout);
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
            let is_mentioned_by = |server: &ServerConfig| match cfg!(windows) {
                true => server.mentioned.iter().any(|it| it.eq_ignore_ascii_case(name)),
                false => server.mentioned.contains(name),
            };
            !name.starts_with("TOOLSCOUT_")
                && self.settings.http.mentions.iter().all(|(of_token, _)| of_token != name)
                && (is_mentioned_by(server) || !self.servers.iter().any(is_mentioned_by))
        })
    }
}
