//! What the authorization server sends back through the browser.

use url::{Url, form_urlencoded};

use crate::Error;
use crate::error::quoted;

/// The parameters of a redirect. It has no `Debug`, since it holds the code.
pub struct Answer(Vec<(String, String)>);

impl Answer {
    /// Reads the URL at which a browser ended up. `None` if that holds no code and no error.
    pub fn from_url(url: &str) -> Option<Self> {
        Self::from_query(Url::parse(url.trim().trim_matches(['"', '\''])).ok()?.query()?)
    }

    pub(super) fn from_query(query: &str) -> Option<Self> {
        let answer = Self(form_urlencoded::parse(query.as_bytes()).into_owned().collect());
        (answer.get("code").or(answer.get("error")).is_some()).then_some(answer)
    }

    /// The code, if this answers our request and comes from the issuer that we asked. Nothing else
    /// in it is believed before that, not even an error.
    pub(super) fn code(&self, state: &str, issuer: &str, promised: bool) -> Result<&str, Error> {
        if self.get("state") != Some(state) {
            return Err(Error::invalid("the answer belongs to another login: its state is wrong"));
        }
        if let Some(other) = self.all("iss").find(|named| *named != issuer) {
            let (other, issuer) = (quoted(other), quoted(issuer));
            return Err(Error::invalid(format!(
                "the answer names the issuer {other}, not {issuer}"
            )));
        }
        if promised && self.get("iss").is_none() {
            return Err(Error::invalid(
                "the answer names no issuer (iss), though its server promises to",
            ));
        }
        match (self.get("error"), self.get("code")) {
            (None, Some(code)) => Ok(code),
            (error, _) => {
                let description = self.get("error_description").unwrap_or_default();
                Err(Error::refused("the login", error.unwrap_or_default(), description, &[]))
            }
        }
    }

    fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).next()
    }

    fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
