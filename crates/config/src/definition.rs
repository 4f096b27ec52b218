//! Reads how a server is reached, under the keys of any client.

use std::path::Path;

use crate::document::Node;
use crate::format::Format;
use crate::variables::Expander;
use crate::{Error, Launch, Remote, Transport, env_file};

const LOCAL: &[&str] = &["stdio", "local"];
const REMOTE: &[&str] = &["http", "streamablehttp", "sse", "remote"];

pub(crate) struct Definition<'a> {
    pub expander: Expander<'a>,
    pub launch: Launch,
    pub remote: Remote,
    format: Format,
    kind: Option<&'a str>,
    /// The variables that `args` names and that are not set.
    unset_in_args: Vec<String>,
}

impl<'a> Definition<'a> {
    pub fn new(expander: Expander<'a>, format: Format) -> Self {
        let (launch, remote) = Default::default();
        Self { expander, launch, remote, format, kind: None, unset_in_args: Vec::new() }
    }

    /// Takes up one key of the server's entry, if it is about reaching the server.
    pub fn read(&mut self, member: Node<'a>) -> Result<(), Error> {
        let Self { expander, launch, remote, .. } = self;
        match member.key {
            "type" | "transportType" => self.kind = Some(member.string()?),
            // Cline and older Zed files go one level down.
            "transport" | "command" if member.is_object() => {
                member.members()?.into_iter().try_for_each(|inner| self.read(inner))?;
            }
            "command" if self.format == Format::OpenCode => {
                self.read_args(member)?;
                let Launch { command, args, .. } = &mut self.launch;
                *command = args.drain(..args.len().min(1)).collect();
            }
            "command" => launch.command = expander.expand(member.string()?),
            "path" if self.format == Format::Zed => launch.command = member.string()?.into(),
            "args" => self.read_args(member)?,
            "cwd" => launch.cwd = Some(expander.node(member)?.into()),
            "env" | "environment" if member.key == "env" || self.format == Format::OpenCode => {
                for variable in member.members()? {
                    launch.env.insert(variable.key.to_owned(), expander.node(variable)?);
                }
            }
            "envFile" => self.read_env_file(member)?,
            "env_vars" => {
                for variable in member.items()? {
                    expander.optional(variable.at(&["name"])?.unwrap_or(variable).string()?);
                }
            }
            // Gemini CLI prefers `httpUrl`, wherever it stands.
            "url" if !remote.url.is_empty() => {}
            "url" | "httpUrl" | "serverUrl" => remote.url = expander.node(member)?.trim().into(),
            "headers" | "http_headers" => {
                for header in member.members()? {
                    let value = expander.node(header)?.trim().to_owned();
                    remote.headers.entry(header.key.to_owned()).or_insert(value);
                }
            }
            "env_http_headers" => {
                for header in member.members()? {
                    let value = expander.optional(header.string()?);
                    remote.headers.extend(value.map(|value| (header.key.to_owned(), value)));
                }
            }
            "bearer_token_env_var" => {
                let token = expander.variable(member.string()?).unwrap_or_default();
                remote.headers.insert("Authorization".into(), format!("Bearer {}", token.trim()));
            }
            // Its shell expands its variables, which keeps their values from being read as code.
            "headersHelper" => remote.headers_helper = Some(member.string()?.to_owned()),
            "oauth" if member.bool().is_err() => {
                member.members()?.into_iter().try_for_each(|inner| self.read_oauth(inner))?;
            }
            "auth" if member.is_object() => {
                member.members()?.into_iter().try_for_each(|inner| self.read_oauth(inner))?;
            }
            "scopes" if self.format == Format::Codex => self.read_oauth(member)?,
            key if needs_its_client(member) => {
                expander.fail(format!("toolscout has nothing like its {key:?}"));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_args(&mut self, list: Node<'_>) -> Result<(), Error> {
        let earlier = self.expander.mentions.len();
        let args = list.items()?.into_iter().map(|arg| self.expander.node(arg));
        self.launch.args = args.collect::<Result<_, _>>()?;
        let unset = self.expander.mentions.extract_if(earlier.., |(_, value)| value.is_none());
        self.unset_in_args.extend(unset.map(|(name, _)| name));
        Ok(())
    }

    fn read_env_file(&mut self, member: Node<'_>) -> Result<(), Error> {
        let path = self.expander.node(member)?;
        let is_relative = Path::new(&path).is_relative() && !path.starts_with('~');
        let folder = if is_relative { self.expander.workspace() } else { Default::default() };
        let text = self.expander.read(&folder, &path).unwrap_or_default();
        for (name, value) in env_file::parse(&text).into_iter().rev() {
            self.launch.env.entry(name).or_insert(value);
        }
        Ok(())
    }

    fn read_oauth(&mut self, member: Node<'_>) -> Result<(), Error> {
        let (oauth, expander) = (&mut self.remote.oauth, &mut self.expander);
        match member.key {
            "clientId" | "client_id" | "CLIENT_ID" => {
                oauth.client_id = Some(expander.node(member)?)
            }
            "clientSecret" | "CLIENT_SECRET" => oauth.client_secret = Some(expander.node(member)?),
            "authServerMetadataUrl" => {
                oauth.auth_server_metadata_url = Some(expander.node(member)?)
            }
            "callbackPort" | "callback_port" => {
                let port = member.count()?.try_into();
                oauth.callback_port = Some(port.map_err(|_| member.wrong_type("a port", "8123"))?);
            }
            "scopes" | "scope" => {
                for scopes in member.items().unwrap_or_else(|_| vec![member]) {
                    oauth.scopes.extend(scopes.string()?.split_whitespace().map(String::from));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// `None` if it names neither a command nor an address.
    pub fn finish(self) -> Option<Result<Transport, String>> {
        let Self { expander, launch, remote, kind, .. } = self;
        let unsupported =
            |kind: &str| format!("the transport {kind:?} is not supported; use stdio, http or sse");
        // `mcp-remote` and shells expand for themselves what the server's own `env` sets.
        let in_args = self.unset_in_args.iter().filter(|name| !launch.env.contains_key(*name));
        let elsewhere = expander.mentions.iter().filter(|it| it.1.is_none()).map(|it| &it.0);
        let unset =
            elsewhere.chain(in_args).next().map(|it| format!("the variable {it} is not set"));
        let is_any = |known: &[&str], kind: &str| {
            known.contains(&kind.trim().to_lowercase().replace(['-', '_'], "").as_str())
        };
        let is_remote = kind.map_or(launch.command.is_empty() && !remote.url.is_empty(), |kind| {
            !is_any(LOCAL, kind)
        });
        let scheme = remote.url.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        Some(match (kind, expander.problem.or(unset), scheme.as_deref()) {
            (Some(kind), ..) if is_remote && !is_any(REMOTE, kind) => Err(unsupported(kind)),
            (_, Some(problem), _) => Err(problem),
            _ if !is_remote && launch.command.is_empty() => return None,
            _ if !is_remote => Ok(Transport::Stdio(launch)),
            (.., Some("http" | "https")) => Ok(Transport::Remote(Remote {
                is_sse: kind.is_some_and(|it| is_any(&["sse"], it)),
                ..remote
            })),
            (.., Some(other)) => Err(unsupported(other)),
            _ => Err("it needs a \"url\" that starts with https:// or http://".into()),
        })
    }
}

/// Whether the server would run with less protection, or as someone else, were this key ignored.
fn needs_its_client(member: Node<'_>) -> bool {
    let value = member.scalar().unwrap_or_default();
    match member.key {
        "sandboxEnabled" => value == "true",
        "authProviderType" => value != "dynamic_discovery",
        "experimental_environment" | "environment_id" => value != "local",
        key => key == "http_headers_helper",
    }
}
