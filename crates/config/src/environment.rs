use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

/// A set of environment variables. It has no `Debug`, since it holds the user's keys.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

/// A `${NAME}` that was met, and its value if it has one.
pub(crate) type Mention = (String, Option<String>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str()
    }

    pub fn non_empty(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// Replaces each `${NAME}` and `${NAME:-default}`. One with no value stays as it is.
    pub(crate) fn expand(&self, text: &str, mentions: &mut Vec<Mention>) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            expanded.push_str(before);
            let Some((name, default, tail)) = reference(after) else {
                expanded.push_str("${");
                rest = after;
                continue;
            };
            let value = match default {
                Some(default) => Some(self.non_empty(name).unwrap_or(default)),
                None => self.get(name),
            };
            expanded.push_str(value.unwrap_or(&rest[before.len()..rest.len() - tail.len()]));
            mentions.push((name.to_owned(), value.map(str::to_owned)));
            rest = tail;
        }
        expanded + rest
    }
}

/// Splits what follows `${` into a name, a default and the text after `}`.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    if !name.starts_with(|c: char| !c.is_ascii_digit()) {
        return None;
    }
    match rest.strip_prefix(":-") {
        Some(rest) => rest.split_once('}').map(|(default, tail)| (name, Some(default), tail)),
        None => Some((name, None, rest.strip_prefix('}')?)),
    }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

/// Whether `name` describes the machine rather than one service. Every server gets these, even if
/// only one server's definition mentions them.
pub(crate) fn is_ambient(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "ALL_PROXY", "APPDATA", "CLAUDE_PROJECT_DIR", "COMSPEC", "DISPLAY", "HOME", "HOMEDRIVE",
        "HOMEPATH", "HTTPS_PROXY", "HTTP_PROXY", "LANG", "LOCALAPPDATA", "LOGNAME",
        "NODE_EXTRA_CA_CERTS", "NO_PROXY", "PATH", "PATHEXT", "PROGRAMFILES", "PWD",
        "REQUESTS_CA_BUNDLE", "SHELL", "SSL_CERT_DIR", "SSL_CERT_FILE", "SYSTEMDRIVE", "SYSTEMROOT",
        "TEMP", "TERM", "TMP", "TMPDIR", "TZ", "USER", "USERNAME", "USERPROFILE",
    ];
    NAMES.iter().any(|ambient| ambient.eq_ignore_ascii_case(name))
        || name.starts_with("LC_")
        || name.starts_with("XDG_")
}
