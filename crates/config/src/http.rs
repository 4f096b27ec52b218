//! What stands under `toolscout.http`.

use crate::document::Node;
use crate::environment::Mention;
use crate::{Environment, Error};

/// Shorter tokens can be guessed.
pub const MIN_TOKEN_BYTES: usize = 8;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct HttpSettings {
    /// Each caller's name and bearer token, or why that is unusable.
    pub tokens: Vec<(String, Result<String, String>)>,
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    /// The variables that the tokens come from, which no server may inherit.
    pub(crate) mentions: Vec<Mention>,
}

impl HttpSettings {
    pub(crate) fn read(&mut self, node: Node<'_>, environment: &Environment) -> Result<(), Error> {
        for member in node.members()? {
            let list = match member.key {
                "allowedHosts" => &mut self.allowed_hosts,
                "allowedOrigins" => &mut self.allowed_origins,
                "tokens" => {
                    member
                        .members()?
                        .into_iter()
                        .try_for_each(|caller| self.read_token(caller, environment))?;
                    continue;
                }
                _ => return Err(member.unknown(&["tokens", "allowedHosts", "allowedOrigins"])),
            };
            for item in member.items()? {
                list.push(item.string()?.to_owned());
            }
        }
        Ok(())
    }

    /// A bad token matters only to `serve --http`, so it is no error here.
    fn read_token(&mut self, caller: Node<'_>, environment: &Environment) -> Result<(), Error> {
        let mut mentions = Vec::new();
        let token = environment.expand(caller.string()?, &mut mentions).trim().to_owned();
        let token = match mentions.iter().find(|(_, value)| value.is_none()) {
            Some((name, _)) => Err(format!("the variable {name} is not set")),
            None if token.len() < MIN_TOKEN_BYTES => {
                Err(format!("it is shorter than {MIN_TOKEN_BYTES} characters"))
            }
            None => Ok(token),
        };
        self.tokens.retain(|(name, _)| name != caller.key);
        self.tokens.push((caller.key.to_owned(), token));
        self.mentions.extend(mentions);
        Ok(())
    }
}

impl std::fmt::Debug for HttpSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpSettings").finish_non_exhaustive()
    }
}
