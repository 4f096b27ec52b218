use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::definition::Definition;
use crate::document::Node;
use crate::environment::is_ambient;
use crate::format::{Format, Origin, Section};
use crate::variables::Expander;
use crate::{Environment, Error, Launch, Secrets, Transport, gateway_configs};

/// Claude Code ignores shorter ones too: some clients write `timeout` in seconds.
const MIN_CALL_TIMEOUT: Duration = Duration::from_secs(1);

/// One entry of `mcpServers`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerConfig {
    pub name: String,
    /// The config file that defines it.
    pub file: PathBuf,
    /// The keys that lead to its entry in that file, its name last.
    pub place: Vec<String>,
    /// How to reach it, or why it cannot be reached. That costs this server only.
    pub transport: Result<Transport, String>,
    /// Whether the names of its tools and prompts get its own in front.
    pub is_prefixed: bool,
    /// Whether the callers of an HTTP gateway all use one instance of it.
    pub is_shared: bool,
    pub disabled: bool,
    pub always_load: Option<bool>,
    pub idle_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
    /// What its client allows it to start. The longest of these holds for every server.
    pub start_timeout: Option<Duration>,
    pub secrets: Secrets,
    /// The variables that its definition reads.
    pub reads: BTreeSet<String>,
    /// Whether it names an editor's workspace, for which the current folder stands in.
    pub has_guessed_workspace: bool,
    /// The variables that its definition reads or sets.
    pub(crate) mentioned: BTreeSet<String>,
}

impl ServerConfig {
    pub(crate) fn read(
        node: Node<'_>,
        section: &Section<'_>,
        origin: &Origin,
        environment: &Environment,
    ) -> Result<Self, Error> {
        if node.key.trim().is_empty() {
            return Err(node.error("a server has no name", "give it one"));
        }
        let format = section.format;
        let mut server = Self {
            name: node.key.to_owned(),
            file: node.file().into(),
            place: section.place.iter().chain([&node.key]).map(|&key| key.into()).collect(),
            transport: Err(String::new()),
            is_prefixed: true,
            is_shared: false,
            disabled: section.turns_off(node.key),
            always_load: None,
            idle_timeout: None,
            call_timeout: None,
            start_timeout: None,
            secrets: Secrets::default(),
            reads: BTreeSet::new(),
            has_guessed_workspace: false,
            mentioned: BTreeSet::new(),
        };
        let mut definition = Definition::new(Expander::new(environment, format, origin), format);
        for member in node.members()? {
            match member.key {
                "prefix" => server.is_prefixed = member.bool()?,
                "shared" => server.is_shared = member.bool()?,
                "disabled" => server.disabled |= member.bool()?,
                "enabled" => server.disabled |= !member.bool()?,
                "alwaysLoad" => server.always_load = Some(member.bool()?),
                "idleTimeout" => server.idle_timeout = Some(member.duration()?),
                "startup_timeout_sec" => server.start_timeout = Some(member.seconds()?),
                "startup_timeout_ms" => server.start_timeout = Some(member.duration()?),
                "tool_timeout_sec" => server.call_timeout = Some(member.seconds()?),
                "timeout" if section.ignores_timeout_of(node, origin) => {}
                "timeout" => server.read_timeout(member, format)?,
                _ => definition.read(member)?,
            }
        }
        if let Some(workspace) = &origin.workspace {
            let cwd = &mut definition.launch.cwd;
            *cwd = Some(cwd.as_ref().map_or(workspace.clone(), |cwd| workspace.join(cwd)));
        }
        server.note_variables(&definition);
        server.disabled |= serves(&definition.launch, &server.file);
        let no_command = "its client supplies it, or another file does: here it has no \"command\"";
        server.transport = match definition.finish() {
            Some(transport) => transport,
            None if server.disabled || section.place != ["mcpServers"] => Err(no_command.into()),
            None => {
                return Err(node.error(
                    format!("server {:?} has no \"command\"", node.key),
                    r#"add one, like "command": "npx", "args": ["-y", "a-server"]"#,
                ));
            }
        };
        Ok(server)
    }

    fn read_timeout(&mut self, member: Node<'_>, format: Format) -> Result<(), Error> {
        match format {
            Format::OpenCode => self.start_timeout = Some(member.duration()?),
            Format::Cline if member.seconds().is_ok() => {
                self.call_timeout = Some(member.seconds()?)
            }
            _ => self.call_timeout = Some(member.duration()?),
        }
        self.call_timeout = self.call_timeout.filter(|&time| time >= MIN_CALL_TIMEOUT);
        Ok(())
    }

    /// Whether one instance serves both. What is listed up front is no business of the server's.
    pub fn runs_like(&self, other: &Self) -> bool {
        Self { always_load: other.always_load, ..self.clone() } == *other
    }

    fn note_variables(&mut self, definition: &Definition<'_>) {
        let Definition { expander, launch, remote, .. } = definition;
        let read = expander.mentions.iter().map(|(name, it)| (name, it.as_deref().unwrap_or("")));
        let set = launch.env.iter().map(|(name, value)| (name, value.as_str()));
        for (name, value) in read.chain(set).filter(|(name, _)| !is_ambient(name)) {
            self.secrets.add_variable(name, value);
            self.mentioned.insert(name.clone());
        }
        self.reads = expander.mentions.iter().map(|(name, _)| name.clone()).collect();
        self.has_guessed_workspace = expander.has_guessed_workspace;
        expander.secrets.iter().for_each(|secret| self.secrets.add_hidden(secret));
        self.secrets.add_arguments(&launch.args);
        self.secrets.add_remote(remote);
    }
}

/// Whether this is the gateway over `file` itself, which would start itself without end.
fn serves(launch: &Launch, file: &Path) -> bool {
    let words =
        Vec::from_iter([&launch.command].into_iter().chain(&launch.args).map(AsRef::as_ref));
    let named = gateway_configs(&words).unwrap_or_default();
    named.iter().flat_map(|it| it.canonicalize()).any(|it| it == file)
}
