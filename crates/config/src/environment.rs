use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::Error;
use crate::format::{Format, Origin};
use crate::variables::Expander;

/// A set of environment variables. It has no `Debug`, since it holds the user's keys.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

/// A `${NAME}` that was met, and its value if it has one.
pub(crate) type Mention = (String, Option<String>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    /// Windows ignores the case of names, and spells one of them `Path`.
    pub fn get(&self, name: &str) -> Option<&str> {
        match cfg!(windows) {
            true => self.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?.1.to_str(),
            false => self.0.get(OsStr::new(name))?.to_str(),
        }
    }

    pub fn non_empty(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &'static str) -> Result<Option<u32>, Error> {
        let problem =
            |value| Error::Variable { name, problem: format!("{value:?} is no whole number") };
        let value = self.non_empty(name);
        value.map(|value| value.trim().parse().map_err(|_| problem(value))).transpose()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// Replaces each `${NAME}` and `${NAME:-default}`. One with no value stays as it is.
    pub(crate) fn expand(&self, text: &str, mentions: &mut Vec<Mention>) -> String {
        let origin = Origin::default();
        let mut expander = Expander::new(self, Format::Standard, &origin);
        let expanded = expander.expand(text);
        mentions.append(&mut expander.mentions);
        expanded
    }

    pub fn home(&self) -> Option<&Path> {
        self.non_empty(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(Path::new)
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
