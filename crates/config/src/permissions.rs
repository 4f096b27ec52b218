use std::collections::BTreeMap;

use toolscout_search::{Entry, names};

use crate::Error;
use crate::document::Node;
use crate::filter::ToolFilter;
use crate::rule::Rule;

/// Strictest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Deny,
    Ask,
    #[default]
    Allow,
}

impl Permission {
    pub const ALL: [Self; 3] = [Self::Deny, Self::Ask, Self::Allow];

    /// As files spell it, which is also the name of its list of rules.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Ask => "ask",
            Self::Allow => "allow",
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    pub(crate) fn read(node: Node<'_>) -> Result<Self, Error> {
        Self::named(node.string()?).ok_or_else(|| node.wrong_type("allow, ask or deny", r#""ask""#))
    }
}

/// A tool that a name was resolved to.
#[derive(Clone, Copy, Debug)]
pub struct ToolName<'a> {
    pub server: &'a str,
    pub tool: &'a str,
    /// Its name in the catalog.
    pub listed: &'a str,
}

impl<'a> From<&'a Entry> for ToolName<'a> {
    fn from(entry: &'a Entry) -> Self {
        Self { server: &entry.server().name, tool: entry.tool().name(), listed: entry.name() }
    }
}

/// Which tools may run. Rules are tried in the order deny, ask, allow.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Permissions {
    deny: Vec<Rule>,
    ask: Vec<Rule>,
    allow: Vec<Rule>,
    default: Permission,
    /// By server. They only ever restrict.
    pub(crate) filters: BTreeMap<String, ToolFilter>,
}

impl Permissions {
    pub fn of(&self, name: ToolName<'_>) -> Permission {
        self.at_most(name, Permission::Allow)
    }

    /// The same under a default that is no looser than `default`.
    pub fn at_most(&self, name: ToolName<'_>, default: Permission) -> Permission {
        let filtered = self.filters.get(name.server).map(|filter| filter.of(name));
        self.by_rules(name, default.min(self.default)).min(filtered.unwrap_or_default())
    }

    fn by_rules(&self, name: ToolName<'_>, default: Permission) -> Permission {
        if self.deny.is_empty() && self.ask.is_empty() && self.allow.is_empty() {
            return default;
        }
        let joined = names::joined(name.server, name.tool);
        let spellings = [name.listed, &joined, &names::cleaned(&joined)];
        let names_it = |rule: &Rule| {
            spellings.iter().any(|spelling| rule.matches(spelling))
                || rule.matches_alone(name.server)
        };
        // A rule that restricts also takes a bare tool name, or it would be a silent hole.
        let restricts = |rule: &Rule| names_it(rule) || rule.matches_alone(name.tool);
        if self.deny.iter().any(restricts) {
            Permission::Deny
        } else if self.ask.iter().any(restricts) {
            Permission::Ask
        } else if self.allow.iter().any(names_it) {
            Permission::Allow
        } else {
            default
        }
    }

    pub fn add(&mut self, permission: Permission, pattern: &str) {
        let rules = match permission {
            Permission::Deny => &mut self.deny,
            Permission::Ask => &mut self.ask,
            Permission::Allow => &mut self.allow,
        };
        let rule = Rule::new(pattern.trim());
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }

    /// The rules and filter entries that are about none of `tools`, nor of the `unlisted` servers.
    pub(crate) fn unmatched(&self, tools: &[ToolName<'_>], unlisted: &[&str]) -> Vec<String> {
        let mut found = Vec::new();
        let lists = Permission::ALL.into_iter().zip([&self.deny, &self.ask, &self.allow]);
        for (permission, rules) in lists {
            let other =
                if permission == Permission::Allow { Permission::Deny } else { Permission::Allow };
            for rule in rules.iter().filter(|rule| !rule.may_cover_any(unlisted)) {
                let mut alone = Self::default();
                alone.add(permission, &rule.pattern());
                if tools.iter().all(|&tool| alone.by_rules(tool, other) == other) {
                    found.push(format!(
                        "{:?} in permissions.{}",
                        rule.pattern(),
                        permission.name()
                    ));
                }
            }
        }
        for (server, filter) in self.filters.iter().filter(|it| !unlisted.contains(&it.0.as_str()))
        {
            let own = Vec::from_iter(tools.iter().copied().filter(|tool| tool.server == server));
            let names = filter.unmatched(&own).into_iter();
            found.extend(names.map(|name| format!("{name:?} in the tool filters of {server}")));
        }
        found
    }

    /// Adds to the rules: a second file cannot drop the first one's, or loosen its default.
    pub(crate) fn read(&mut self, node: Node<'_>) -> Result<(), Error> {
        for member in node.members()? {
            if member.key == "default" {
                self.default = self.default.min(Permission::read(member)?);
                continue;
            }
            let unknown = || member.unknown(&["deny", "ask", "allow", "default"]);
            let permission = Permission::named(member.key).ok_or_else(unknown)?;
            for pattern in member.items()? {
                self.add(permission, pattern.string()?);
            }
        }
        Ok(())
    }
}
