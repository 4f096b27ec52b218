use std::collections::BTreeMap;

use toolscout_search::names;
use wildmatch::WildMatch;

use crate::Error;
use crate::document::Node;
use crate::filter::ToolFilter;

/// Strictest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Deny,
    Ask,
    #[default]
    Allow,
}

/// A tool that a name was resolved to.
#[derive(Clone, Copy, Debug)]
pub struct ToolName<'a> {
    pub server: &'a str,
    pub tool: &'a str,
    /// Its name in the catalog.
    pub listed: &'a str,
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
        rules.push(Rule::new(pattern.trim()));
    }

    /// Adds to the rules: a second file cannot drop the first one's, or loosen its default.
    pub(crate) fn read(&mut self, node: Node<'_>) -> Result<(), Error> {
        for member in node.members()? {
            let permission = match member.key {
                "deny" => Permission::Deny,
                "ask" => Permission::Ask,
                "allow" => Permission::Allow,
                "default" => {
                    let default = match member.string()? {
                        "deny" => Permission::Deny,
                        "ask" => Permission::Ask,
                        "allow" => Permission::Allow,
                        _ => return Err(member.wrong_type("allow, ask or deny", r#""ask""#)),
                    };
                    self.default = self.default.min(default);
                    continue;
                }
                _ => return Err(member.unknown(&["deny", "ask", "allow", "default"])),
            };
            for pattern in member.items()? {
                self.add(permission, pattern.string()?);
            }
        }
        Ok(())
    }
}

/// A glob over `server__tool`, with or without a client's `mcp__` in front.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    as_written: WildMatch,
    unprefixed: WildMatch,
    has_two_parts: bool,
}

impl Rule {
    pub fn new(pattern: &str) -> Self {
        let unprefixed = pattern.strip_prefix(names::CLIENT_PREFIX).unwrap_or(pattern);
        Self {
            as_written: WildMatch::new(pattern),
            unprefixed: WildMatch::new(unprefixed),
            has_two_parts: unprefixed.contains(names::SEPARATOR),
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.unprefixed.matches(name) || self.as_written.matches(name)
    }

    pub fn may_cover(&self, server: &str) -> bool {
        let pattern = self.as_written.pattern();
        pattern.starts_with('*') || names::may_belong_to(&pattern, server)
    }

    /// Whether it is a rule of one part that matches a server's name, or a tool's, alone.
    fn matches_alone(&self, name: &str) -> bool {
        !self.has_two_parts && (self.matches(name) || self.matches(&names::cleaned(name)))
    }
}
