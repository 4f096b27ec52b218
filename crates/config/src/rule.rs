use toolscout_search::names;
use wildmatch::WildMatch;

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

    pub fn pattern(&self) -> String {
        self.as_written.pattern()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.unprefixed.matches(name) || self.as_written.matches(name)
    }

    pub fn may_cover(&self, server: &str) -> bool {
        let pattern = self.pattern();
        pattern.starts_with('*') || names::may_belong_to(&pattern, server)
    }

    /// Whether it could be about one of `servers`, whatever their tools are.
    pub fn may_cover_any(&self, servers: &[&str]) -> bool {
        let pattern = self.unprefixed.pattern();
        let own = pattern.split_once(names::SEPARATOR).map(|(server, _)| WildMatch::new(server));
        let covers = |server: &&str| {
            self.may_cover(server) || own.as_ref().is_none_or(|own| own.matches(server))
        };
        servers.iter().any(covers)
    }

    /// Whether it is a rule of one part that matches a server's name, or a tool's, alone.
    pub fn matches_alone(&self, name: &str) -> bool {
        !self.has_two_parts && (self.matches(name) || self.matches(&names::cleaned(name)))
    }
}
