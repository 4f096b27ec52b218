//! What a login yields. Tokens and client stay with the endpoints of the server that issued them.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::client::Client;
use crate::web::{Web, text};

/// How long before its end a token is replaced, unless that is more than half its life.
const REFRESH_MARGIN_SECONDS: u64 = 60;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grant {
    /// Random, and new with each login.
    pub identity: String,
    pub issuer: String,
    pub token_endpoint: String,
    pub revocation_endpoint: Option<String>,
    pub resource: String,
    pub client: Client,
    /// Those that were asked for.
    pub scopes: Vec<String>,
    /// Those that the config named at the time.
    pub configured_scopes: Vec<String>,
    pub access: Option<Access>,
    pub refresh_token: Option<String>,
}

/// Times are in seconds since 1970.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Access {
    pub token: String,
    issued_at: u64,
    expires_in: Option<u64>,
}

impl Access {
    pub fn is_due(&self) -> bool {
        self.expires_in
            .is_some_and(|life| self.age() >= life - REFRESH_MARGIN_SECONDS.min(life / 2))
    }

    pub fn has_expired(&self) -> bool {
        self.expires_in.is_some_and(|life| self.age() >= life)
    }

    fn age(&self) -> u64 {
        now().saturating_sub(self.issued_at)
    }
}

impl Grant {
    /// One that is not is kept for its issuer and scopes, which the next login needs.
    pub fn is_live(&self) -> bool {
        self.access.is_some() || self.refresh_token.is_some()
    }

    /// Asks for tokens. A new refresh token is kept even if the rest of the answer is unusable,
    /// since the old one may be spent.
    pub async fn obtain(
        &mut self,
        web: &Web,
        what: &'static str,
        fields: &[(&str, &str)],
    ) -> Result<(), Error> {
        let fields = [fields, &[("resource", &self.resource)]].concat();
        let issued_at = now();
        let answer = self.client.post(web, what, &self.token_endpoint, &fields).await?;
        if let Some(token) = text(&answer, "refresh_token") {
            self.refresh_token = Some(token.to_owned());
        }
        let token = text(&answer, "access_token")
            .filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()))
            .ok_or_else(|| Error::invalid(format!("{what} yielded no usable access token")))?;
        if text(&answer, "token_type").is_some_and(|kind| kind.eq_ignore_ascii_case("dpop")) {
            return Err(Error::invalid("the server issues DPoP tokens, which are not supported"));
        }
        let expires_in = answer.get("expires_in").and_then(seconds);
        self.access = Some(Access { token: token.to_owned(), issued_at, expires_in });
        Ok(())
    }

    /// `Ok(false)` if the server offers no revocation, or there is nothing to revoke.
    pub async fn revoke(&self) -> Result<bool, Error> {
        let Some(endpoint) = self.revocation_endpoint.as_ref().filter(|_| self.is_live()) else {
            return Ok(false);
        };
        let web = Web::new()?;
        let access_token = self.access.as_ref().map(|access| &access.token);
        let tokens =
            [("refresh_token", self.refresh_token.as_ref()), ("access_token", access_token)];
        let mut is_first = true;
        for (kind, token) in tokens {
            let Some(token) = token else { continue };
            let fields = [("token", token.as_str()), ("token_type_hint", kind)];
            let outcome = self.client.post(&web, "the revocation", endpoint, &fields).await;
            // A server need not be able to revoke access tokens as well.
            if std::mem::take(&mut is_first) {
                outcome?;
            }
        }
        Ok(true)
    }
}

/// Some servers write the number as a string.
fn seconds(value: &Value) -> Option<u64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).map(|seconds| seconds as u64)
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
