//! What a server's `WWW-Authenticate` headers ask for.

use serde::{Deserialize, Serialize};

const MAX_SCOPES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Challenge {
    pub resource_metadata: Option<String>,
    /// Those to start with.
    pub scopes: Vec<String>,
    /// Those that a token turned out to lack.
    pub missing_scopes: Vec<String>,
}

impl Challenge {
    /// Reads the `Bearer` challenge, which may stand among others.
    pub fn parse(header: &str) -> Self {
        let mut challenge = Self::default();
        let (mut is_bearer, mut is_step_up) = (true, false);
        let mut rest = header;
        loop {
            rest = rest.trim_start_matches([' ', '\t', ',', '=']);
            let Some(end) = rest.find([' ', '\t', ',', '=']) else { break };
            let name = rest[..end].to_ascii_lowercase();
            rest = rest[end..].trim_start();
            let Some(after) = rest.strip_prefix('=') else {
                is_bearer = name == "bearer";
                continue;
            };
            let value;
            (value, rest) = split_value(after.trim_start());
            match name.as_str() {
                _ if !is_bearer => {}
                "resource_metadata" => challenge.resource_metadata = Some(value),
                "scope" => add_scopes(&mut challenge.scopes, value.split_whitespace()),
                "error" => is_step_up = value == "insufficient_scope",
                _ => {}
            }
        }
        if is_step_up {
            challenge.missing_scopes = std::mem::take(&mut challenge.scopes);
        }
        challenge
    }

    pub fn merge(&mut self, newer: Self) {
        self.resource_metadata = newer.resource_metadata.or(self.resource_metadata.take());
        add_scopes(&mut self.scopes, newer.scopes);
        add_scopes(&mut self.missing_scopes, newer.missing_scopes);
    }
}

/// Appends those that are new.
pub(crate) fn add_scopes(scopes: &mut Vec<String>, more: impl IntoIterator<Item: AsRef<str>>) {
    for scope in more {
        if scopes.len() < MAX_SCOPES && scopes.iter().all(|known| known != scope.as_ref()) {
            scopes.push(scope.as_ref().to_owned());
        }
    }
}

/// A quoted or bare value, and what follows it.
fn split_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([' ', '\t', ',']).unwrap_or(text.len()));
        return (value.to_owned(), rest);
    };
    let mut value = String::new();
    let mut chars = quoted.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => break,
            '\\' => value.extend(chars.next()),
            _ => value.push(c),
        }
    }
    (value, chars.as_str())
}

#[cfg(test)]
mod tests {
    use super::Challenge;

    #[test]
    fn reads_only_the_bearer_challenge() {
        let challenge = Challenge::parse(concat!(
            r#"Negotiate YQ==, Basic scope="no", bearer realm="a \"scope=x\", b", "#,
            r#"Scope = "read write read", resource_metadata=https://a.test/m?x=1, DPoP scope="no""#,
        ));
        assert_eq!(challenge.scopes, ["read", "write"]);
        assert_eq!(challenge.resource_metadata.as_deref(), Some("https://a.test/m?x=1"));
    }

    #[test]
    fn tells_a_step_up_from_a_first_login() {
        let challenge = Challenge::parse(r#"Bearer scope="write", error="insufficient_scope""#);
        assert!(challenge.scopes.is_empty());
        assert_eq!(challenge.missing_scopes, ["write"]);
    }

    #[test]
    fn a_header_cut_anywhere_yields_no_other_scope() {
        let header = r#"Bearer realm="é\"", =, scope="ü""#;
        for (end, _) in header.char_indices() {
            assert!(Challenge::parse(&header[..end]).scopes.iter().all(|scope| scope == "ü"));
        }
    }
}
