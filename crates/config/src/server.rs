use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use crate::document::Node;
use crate::environment::{Mention, is_ambient};
use crate::{Environment, Error, Secrets};

/// Claude Code ignores shorter ones too: some clients write `timeout` in seconds.
const MIN_CALL_TIMEOUT: Duration = Duration::from_secs(1);

/// One entry of `mcpServers`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerConfig {
    pub name: String,
    /// How to start it, or why it cannot be started. That costs this server only.
    pub launch: Result<Launch, String>,
    pub disabled: bool,
    pub always_load: Option<bool>,
    pub idle_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
    pub secrets: Secrets,
    /// The variables that its definition reads or sets.
    pub(crate) mentioned: BTreeSet<String>,
}

/// A command line with its variables expanded.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
}

impl std::fmt::Debug for Launch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").finish_non_exhaustive()
    }
}

impl ServerConfig {
    pub(crate) fn read(node: Node<'_>, environment: &Environment) -> Result<Self, Error> {
        if node.key.trim().is_empty() {
            return Err(node.error("a server has no name", "give it one"));
        }
        let mut server = Self {
            name: node.key.to_owned(),
            launch: Err(String::new()),
            disabled: false,
            always_load: None,
            idle_timeout: None,
            call_timeout: None,
            secrets: Secrets::default(),
            mentioned: BTreeSet::new(),
        };
        let mut launch = Launch::default();
        let (mut transport, mut is_remote) = (None, false);
        let mut mentions = Vec::new();
        let mut expand =
            |node: Node<'_>| Ok::<_, Error>(environment.expand(node.scalar()?, &mut mentions));
        for member in node.members()? {
            match member.key {
                "type" => transport = Some(member.string()?),
                "command" => launch.command = member.string().and_then(|_| expand(member))?,
                "args" => {
                    launch.args =
                        member.items()?.into_iter().map(&mut expand).collect::<Result<_, _>>()?
                }
                "cwd" => launch.cwd = Some(expand(member)?.into()),
                "env" => {
                    for variable in member.members()? {
                        launch.env.insert(variable.key.to_owned(), expand(variable)?);
                    }
                }
                "url" => is_remote = !expand(member)?.is_empty(),
                "headers" => {
                    member.members()?.into_iter().try_for_each(|header| expand(header).map(drop))?
                }
                "disabled" => server.disabled |= member.bool()?,
                "enabled" => server.disabled |= !member.bool()?,
                "alwaysLoad" => server.always_load = Some(member.bool()?),
                "idleTimeout" => server.idle_timeout = Some(member.duration()?),
                "timeout" => {
                    server.call_timeout =
                        Some(member.duration()?).filter(|&time| time >= MIN_CALL_TIMEOUT)
                }
                _ => {}
            }
        }
        server.note_variables(&launch, &mentions);
        let unset = mentions.iter().find(|(_, value)| value.is_none());
        server.launch = match (transport, unset) {
            (Some(other), _) if other != "stdio" => {
                Err(format!("the transport {other:?} is not supported"))
            }
            _ if launch.command.is_empty() && is_remote => {
                Err("the transport \"http\" is not supported".into())
            }
            (_, Some((name, _))) => Err(format!("the variable {name} is not set")),
            _ if launch.command.is_empty() && !server.disabled => {
                let problem = format!("server {:?} has no \"command\"", node.key);
                return Err(node.error(
                    problem,
                    r#"add one, like "command": "npx", "args": ["-y", "a-server"]"#,
                ));
            }
            _ => Ok(launch),
        };
        Ok(server)
    }

    fn note_variables(&mut self, launch: &Launch, mentions: &[Mention]) {
        let read = mentions.iter().map(|(name, value)| (name, value.as_deref().unwrap_or("")));
        let set = launch.env.iter().map(|(name, value)| (name, value.as_str()));
        for (name, value) in read.chain(set).filter(|(name, _)| !is_ambient(name)) {
            self.secrets.add_variable(name, value);
            self.mentioned.insert(name.clone());
        }
        self.secrets.add_arguments(&launch.args);
    }
}
