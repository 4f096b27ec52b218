use std::cmp::Reverse;

use crate::Remote;

/// Shorter values are switches and numbers, and hiding them would garble every message.
const MIN_SECRET_BYTES: usize = 6;

/// What an option's name has in it when its value is a credential.
const CREDENTIAL_WORDS: &[&str] = &["key", "token", "secret", "pass", "auth", "credential", "dsn"];

/// The values in a server's definition that must reach no log, message or file.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secrets {
    /// Each value and what to show instead. Longest first, since one may contain another.
    values: Vec<(String, String)>,
}

impl Secrets {
    pub(crate) fn add_variable(&mut self, name: &str, value: &str) {
        self.add(value, &format!("${{{name}}}"));
    }

    /// Finds credentials written straight into a command line.
    pub(crate) fn add_arguments(&mut self, arguments: &[String]) {
        let names_credential = |name: &str| {
            let name = name.to_lowercase();
            CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
        };
        let mut previous = "";
        for argument in arguments {
            if previous.starts_with('-') && !previous.contains('=') && names_credential(previous) {
                self.add(argument, HIDDEN);
            }
            for (name, value) in
                argument.split(['?', '&']).filter_map(|part| part.split_once(['=', ':']))
            {
                if names_credential(name) {
                    self.add(value.trim(), HIDDEN);
                }
            }
            self.add_inner_credentials(argument);
            previous = argument;
        }
    }

    pub(crate) fn add_remote(&mut self, remote: &Remote) {
        self.add_arguments(std::slice::from_ref(&remote.url));
        for value in remote.headers.values().chain(&remote.oauth.client_secret) {
            self.add_hidden(value);
        }
    }

    pub fn add_hidden(&mut self, value: &str) {
        self.add(value, HIDDEN);
    }

    fn add(&mut self, value: &str, shown_as: &str) {
        if value.len() >= MIN_SECRET_BYTES && self.values().all(|known| known != value) {
            self.values.push((value.to_owned(), shown_as.to_owned()));
            self.values.sort_by_key(|(value, _)| Reverse(value.len()));
            self.add_inner_credentials(value);
        }
    }

    /// A server may repeat only the part that matters: a URL's password, or a header's token.
    fn add_inner_credentials(&mut self, text: &str) {
        let user = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
        if let Some((user, _)) = user {
            self.add(user.split_once(':').map_or(user, |(_, password)| password), HIDDEN);
        }
        if let Some((_, token)) = text.split_once("Bearer ").or_else(|| text.split_once("Basic ")) {
            self.add(token.split(['"', ' ']).next().unwrap_or(token), HIDDEN);
        }
        // Output is read a line at a time, so a key file's lines must be known one by one.
        if text.contains('\n') {
            text.lines().for_each(|line| self.add(line.trim(), HIDDEN));
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|(value, _)| value.as_str())
    }

    /// `text` with each secret replaced by its variable's name, or by a mark if it has none.
    pub fn redact(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, (value, shown_as)| {
            // Servers log JSON, which spells quotes and backslashes differently.
            let in_json = value.replace('\\', r"\\").replace('"', r#"\""#);
            text.replace(value, shown_as).replace(&in_json, shown_as)
        })
    }
}

const HIDDEN: &str = "[hidden]";

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(HIDDEN)
    }
}
