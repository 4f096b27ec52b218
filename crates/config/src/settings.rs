use std::sync::Arc;
use std::time::Duration;

use toolscout_search::{AnswerBudget, Deferral, Policy, Tool, names};

use crate::document::Node;
use crate::rule::Rule;
use crate::{Environment, Error, HttpSettings, Limits, Permission, Permissions, ToolName};

/// The format of the `toolscout` key that this release reads.
const VERSION: usize = 1;

pub const DEFAULT_MODEL: &str = "english";

/// What stands under the `toolscout` key.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub tool_search: Deferral,
    /// The same setting under the proxy's default, which lets small requests pass untouched.
    pub proxy_tool_search: Deferral,
    pub context_window: usize,
    /// The encoder's name, or `None` to search by words alone.
    pub model: Option<String>,
    pub overview_tokens: usize,
    pub answer: AnswerBudget,
    /// How long a search waits for a server's list, counted from when it was asked for.
    pub search_wait: Duration,
    pub permissions: Permissions,
    pub limits: Limits,
    pub http: HttpSettings,
    /// The one tool that runs all others, for a model that lacks the gateway's two. No file sets it.
    pub caller: Option<Arc<str>>,
    tools: Vec<ToolSettings>,
}

#[derive(Clone, Debug, PartialEq)]
struct ToolSettings {
    name: Rule,
    always_load: Option<bool>,
    read_only: Option<bool>,
    search_hint: Option<Box<str>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tool_search: Deferral::default(),
            proxy_tool_search: Deferral::Auto { percent: 5 },
            context_window: 200_000,
            model: Some(DEFAULT_MODEL.into()),
            overview_tokens: 1000,
            answer: AnswerBudget::default(),
            search_wait: Duration::from_secs(2),
            permissions: Permissions::default(),
            limits: Limits::default(),
            http: HttpSettings::default(),
            caller: None,
            tools: Vec::new(),
        }
    }
}

impl Settings {
    /// What the user has decided about `tool`, on a server whose `alwaysLoad` is `server_loads`.
    pub fn policy(
        &self,
        name: ToolName<'_>,
        tool: &Tool,
        server_loads: Option<bool>,
        is_doubted: bool,
    ) -> Policy {
        let (mut always_load, mut read_only, mut search_hint) = (None, None, None);
        for own in &self.tools {
            if own.is_about(name) {
                always_load = own.always_load.or(always_load);
                read_only = own.read_only.or(read_only);
                search_hint = own.search_hint.clone().or(search_hint);
            }
        }
        let server_refuses = server_loads.filter(|&loads| !loads);
        Policy {
            denied: self.permissions.of(name) == Permission::Deny,
            always_load: always_load.or(server_refuses).or(tool.always_load()).or(server_loads)
                == Some(true),
            read_only: read_only.unwrap_or(tool.claims_read_only() && !is_doubted),
            is_doubted: is_doubted && read_only != Some(true),
            search_hint,
            caller: self.caller.clone(),
        }
    }

    pub fn set_tool_search(&mut self, mode: Deferral) {
        (self.tool_search, self.proxy_tool_search) = (mode, mode);
    }

    pub fn set_model(&mut self, name: &str) {
        self.model = (name != "none").then(|| name.to_owned());
    }

    /// Whether a `tools` entry may keep one of `server`'s tools loaded.
    pub fn may_load_from(&self, server: &str) -> bool {
        self.tools.iter().any(|own| own.always_load == Some(true) && own.name.may_cover(server))
    }

    /// Each rule, filter entry and `tools` entry that matches none of `tools`, and where it stands.
    /// Those that could be about an `unlisted` server are left out.
    pub fn unmatched(&self, tools: &[ToolName<'_>], unlisted: &[&str]) -> Vec<String> {
        let idle = self.tools.iter().filter(|own| {
            !own.name.may_cover_any(unlisted) && !tools.iter().any(|&tool| own.is_about(tool))
        });
        let idle = idle.map(|own| format!("{:?} in tools", own.name.pattern()));
        self.permissions.unmatched(tools, unlisted).into_iter().chain(idle).collect()
    }

    pub(crate) const KEYS: &[&str] = &[
        "version",
        "origin",
        "toolSearch",
        "contextWindow",
        "model",
        "overviewTokens",
        "answerTokens",
        "descriptionChars",
        "searchWaitMs",
        "permissions",
        "tools",
        "limits",
        "http",
    ];

    pub(crate) fn read(&mut self, node: Node<'_>, environment: &Environment) -> Result<(), Error> {
        for member in node.members()? {
            match member.key {
                "version" if member.count()? == VERSION => {}
                "version" => {
                    return Err(
                        member.error("this config is from a newer toolscout", "upgrade toolscout")
                    );
                }
                // It says how to read the file's servers, and is read with them.
                "origin" => {}
                "toolSearch" => {
                    self.set_tool_search(member.scalar()?.parse().map_err(|_| {
                        member.wrong_type(
                            "true, false, auto or auto:N, with N from 0 to 100",
                            r#""auto:5""#,
                        )
                    })?);
                }
                "contextWindow" => self.context_window = member.count()?,
                "model" => self.set_model(member.string()?),
                "overviewTokens" => self.overview_tokens = member.count()?,
                "answerTokens" => self.answer.tokens = member.count()?,
                "descriptionChars" => self.answer.description_chars = member.count()?,
                "searchWaitMs" => self.search_wait = member.duration()?,
                "permissions" => self.permissions.read(member)?,
                "http" => self.http.read(member, environment)?,
                "limits" => self.limits.read(member)?,
                "tools" => {
                    for tool in member.members()? {
                        self.tools.push(ToolSettings::read(tool)?);
                    }
                }
                _ => return Err(member.unknown(Self::KEYS)),
            }
        }
        Ok(())
    }
}

impl ToolSettings {
    fn is_about(&self, name: ToolName<'_>) -> bool {
        self.name.matches(name.listed) || self.name.matches(&names::joined(name.server, name.tool))
    }

    fn read(node: Node<'_>) -> Result<Self, Error> {
        let mut tool = Self {
            name: Rule::new(node.key),
            always_load: None,
            read_only: None,
            search_hint: None,
        };
        for member in node.members()? {
            match member.key {
                "alwaysLoad" => tool.always_load = Some(member.bool()?),
                "readOnly" => tool.read_only = Some(member.bool()?),
                "searchHint" => tool.search_hint = Some(member.string()?.into()),
                _ => return Err(member.unknown(&["alwaysLoad", "readOnly", "searchHint"])),
            }
        }
        Ok(tool)
    }
}
