use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::document::Node;
use crate::environment::{Mention, is_ambient};
use crate::{Environment, Error, Launch, OAuth, Remote, Secrets, Transport};

/// Claude Code ignores shorter ones too: some clients write `timeout` in seconds.
const MIN_CALL_TIMEOUT: Duration = Duration::from_secs(1);

const TRANSPORTS: &[&str] = &["stdio", "http", "streamable-http", "streamableHttp", "sse"];

/// One entry of `mcpServers`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerConfig {
    pub name: String,
    /// The config file that defines it.
    pub file: PathBuf,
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
    pub secrets: Secrets,
    /// The variables that its definition reads or sets.
    pub(crate) mentioned: BTreeSet<String>,
}

impl ServerConfig {
    pub(crate) fn read(node: Node<'_>, environment: &Environment) -> Result<Self, Error> {
        if node.key.trim().is_empty() {
            return Err(node.error("a server has no name", "give it one"));
        }
        let mut server = Self {
            name: node.key.to_owned(),
            file: node.file().into(),
            transport: Err(String::new()),
            is_prefixed: true,
            is_shared: false,
            disabled: false,
            always_load: None,
            idle_timeout: None,
            call_timeout: None,
            secrets: Secrets::default(),
            mentioned: BTreeSet::new(),
        };
        let mut launch = Launch::default();
        let (mut kind, mut remote) = (None, Remote::default());
        let mut mentions = Vec::new();
        let mut expand =
            |node: Node<'_>| Ok::<_, Error>(environment.expand(node.scalar()?, &mut mentions));
        for member in node.members()? {
            match member.key {
                "type" => kind = Some(member.string()?),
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
                "url" => remote.url = expand(member)?.trim().to_owned(),
                "headers" => {
                    for header in member.members()? {
                        remote
                            .headers
                            .insert(header.key.to_owned(), expand(header)?.trim().to_owned());
                    }
                }
                // Its shell expands its variables, which keeps their values from being read as code.
                "headersHelper" => remote.headers_helper = Some(member.string()?.to_owned()),
                "oauth" if member.bool().is_err() => {
                    remote.oauth = read_oauth(member, &mut expand)?
                }
                "prefix" => server.is_prefixed = member.bool()?,
                "shared" => server.is_shared = member.bool()?,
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
        server.secrets.add_remote(&remote);
        let unset = mentions.iter().find(|(_, value)| value.is_none());
        let is_remote = kind
            .map_or(launch.command.is_empty() && !remote.url.is_empty(), |kind| kind != "stdio");
        server.transport = match (kind, unset) {
            (Some(other), _) if !TRANSPORTS.contains(&other) => {
                Err(format!("the transport {other:?} is not supported; use stdio, http or sse"))
            }
            (_, Some((name, _))) => Err(format!("the variable {name} is not set")),
            _ if is_remote => match remote
                .url
                .split_once("://")
                .map(|(scheme, _)| scheme.to_lowercase())
                .as_deref()
            {
                Some("http" | "https") => {
                    Ok(Transport::Remote(Remote { is_sse: kind == Some("sse"), ..remote }))
                }
                Some(other) => {
                    Err(format!("the transport {other:?} is not supported; use stdio, http or sse"))
                }
                None => Err("it needs a \"url\" that starts with https:// or http://".into()),
            },
            _ if launch.command.is_empty() && !server.disabled => {
                let problem = format!("server {:?} has no \"command\"", node.key);
                return Err(node.error(
                    problem,
                    r#"add one, like "command": "npx", "args": ["-y", "a-server"]"#,
                ));
            }
            _ => Ok(Transport::Stdio(launch)),
        };
        Ok(server)
    }

    /// Whether one instance serves both. What is listed up front is no business of the server's.
    pub fn runs_like(&self, other: &Self) -> bool {
        Self { always_load: other.always_load, ..self.clone() } == *other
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

fn read_oauth<'a>(
    node: Node<'a>,
    expand: &mut impl FnMut(Node<'a>) -> Result<String, Error>,
) -> Result<OAuth, Error> {
    let mut oauth = OAuth::default();
    for member in node.members()? {
        match member.key {
            "clientId" => oauth.client_id = Some(expand(member)?),
            "clientSecret" => oauth.client_secret = Some(expand(member)?),
            "authServerMetadataUrl" => oauth.auth_server_metadata_url = Some(expand(member)?),
            "callbackPort" => {
                let port = member.count()?.try_into();
                oauth.callback_port = Some(port.map_err(|_| member.wrong_type("a port", "8123"))?);
            }
            "scopes" => {
                for scopes in member.items().unwrap_or_else(|_| vec![member]) {
                    oauth.scopes.extend(scopes.string()?.split_whitespace().map(String::from));
                }
            }
            _ => {}
        }
    }
    Ok(oauth)
}
