//! The headers that a remote server is sent: configured, printed by a helper, or from a login.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Response, StatusCode};
use tokio::process::Command;
use tokio::sync::Mutex;
use toolscout_config::{Config, Remote, Secrets, ServerConfig};
use toolscout_mcp::{Credentials, Endpoint};
use toolscout_oauth::Login;
use toolscout_search::LOGIN_NEEDED;

const HELPER_TIME: Duration = Duration::from_secs(10);

struct RemoteCredentials {
    config: Arc<Config>,
    server: Arc<ServerConfig>,
    remote: Remote,
    login: Arc<Login>,
    own: Mutex<Own>,
    /// The values that have been sent, which the config cannot know of.
    sent: std::sync::Mutex<Secrets>,
}

/// The configured headers under the helper's.
#[derive(Default)]
struct Own {
    headers: HeaderMap,
    /// False at first, and once they have been refused.
    is_current: bool,
}

pub(crate) fn endpoint(
    config: &Arc<Config>,
    server: &Arc<ServerConfig>,
    remote: &Remote,
    login: Arc<Login>,
) -> Result<Endpoint, String> {
    let credentials = RemoteCredentials {
        config: config.clone(),
        server: server.clone(),
        remote: remote.clone(),
        login,
        own: Mutex::default(),
        sent: Default::default(),
    };
    Ok(Endpoint {
        url: remote.url.parse().map_err(|error| format!("its url is invalid: {error}"))?,
        client: toolscout_http::client()
            .redirect(toolscout_http::same_origin_only())
            .build()
            .map_err(toolscout_http::describe)?,
        credentials: Arc::new(credentials),
        message_bytes: config.settings.limits.message_bytes,
    })
}

impl RemoteCredentials {
    async fn own_headers(&self) -> Result<HeaderMap, String> {
        let mut own = self.own.lock().await;
        if own.is_current {
            return Ok(own.headers.clone());
        }
        let printed = match &self.remote.headers_helper {
            Some(script) => {
                self.run_helper(script).await.map_err(|why| format!("its headersHelper {why}"))?
            }
            None => BTreeMap::new(),
        };
        let mut headers = HeaderMap::new();
        for (name, value) in self.remote.headers.iter().chain(&printed) {
            let invalid = || format!("the header {name:?} has a name or value that HTTP forbids");
            headers.insert(
                HeaderName::try_from(name).map_err(|_| invalid())?,
                secret(value).ok_or_else(invalid)?,
            );
        }
        *own = Own { headers: headers.clone(), is_current: true };
        Ok(headers)
    }

    /// Its output is never quoted, since that is a credential.
    async fn run_helper(&self, script: &str) -> Result<BTreeMap<String, String>, String> {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        #[cfg(unix)]
        command.args(["-c", script]);
        // cmd does not read the escapes that quoting an argument would add.
        #[cfg(windows)]
        command.raw_arg(format!("/D /S /C \"{script}\""));
        command.env_clear().envs(self.config.inherited_by(&self.server));
        command
            .env("CLAUDE_CODE_MCP_SERVER_NAME", &self.server.name)
            .env("CLAUDE_CODE_MCP_SERVER_URL", &self.remote.url);
        let output = tokio::time::timeout(
            HELPER_TIME,
            command.stdin(Stdio::null()).kill_on_drop(true).output(),
        )
        .await;
        match output.map_err(|_| format!("took more than {HELPER_TIME:?}"))? {
            Ok(output) if output.status.success() => serde_json::from_slice(&output.stdout)
                .map_err(|_| "printed no JSON object of strings".into()),
            Ok(output) => Err(format!("failed ({})", output.status)),
            Err(error) => Err(format!("cannot run: {error}")),
        }
    }
}

fn secret(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_bytes(value.as_bytes()).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn challenge(refusal: &Response) -> String {
    let all = refusal.headers().get_all(WWW_AUTHENTICATE).iter();
    all.filter_map(|value| value.to_str().ok()).collect::<Vec<_>>().join(", ")
}

impl Credentials for RemoteCredentials {
    fn headers(&self) -> BoxFuture<'_, Result<HeaderMap, String>> {
        Box::pin(async {
            let mut headers = self.own_headers().await?;
            if !headers.contains_key(AUTHORIZATION) {
                let token = self.login.token().await.map_err(|error| error.to_string())?;
                headers.extend(
                    token
                        .and_then(|token| secret(&format!("Bearer {token}")))
                        .map(|value| (AUTHORIZATION, value)),
                );
            }
            let mut sent = self.sent.lock().unwrap_or_else(PoisonError::into_inner);
            headers
                .values()
                .filter_map(|value| value.to_str().ok())
                .for_each(|value| sent.add_hidden(value));
            Ok(headers)
        })
    }

    fn redact(&self, text: String) -> String {
        self.sent.lock().unwrap_or_else(PoisonError::into_inner).redact(&text)
    }

    fn renew<'a>(
        &'a self,
        sent: &'a HeaderMap,
        refusal: &'a Response,
    ) -> BoxFuture<'a, Result<bool, String>> {
        Box::pin(async {
            self.login.note_challenge(&challenge(refusal));
            let is_own = {
                let mut own = self.own.lock().await;
                // Another request may have had them replaced already.
                own.is_current &=
                    own.headers.iter().any(|(name, value)| sent.get(name) != Some(value));
                own.headers.contains_key(AUTHORIZATION)
            };
            let token = sent
                .get(AUTHORIZATION)
                .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
            match token.filter(|_| !is_own && refusal.status() == StatusCode::UNAUTHORIZED) {
                Some(token) => {
                    Ok(self.login.renew(token).await.map_err(|error| error.to_string())?.is_some())
                }
                None => Ok(self.remote.headers_helper.is_some()),
            }
        })
    }

    fn advice(&self, refusal: &Response) -> Option<String> {
        let needs_login = refusal.status() == StatusCode::UNAUTHORIZED
            || challenge(refusal).contains("insufficient_scope");
        let has_own =
            self.remote.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        let first = if has_own {
            "it refuses the Authorization header in its config; correct that, or remove it and "
        } else if self.remote.headers_helper.is_some() {
            "it refuses what its headersHelper prints; correct that, or remove it and "
        } else {
            ""
        };
        needs_login.then(|| {
            format!(
                "{LOGIN_NEEDED}: {first}run `{}`",
                self.config.command_line("login", &self.server.name)
            )
        })
    }
}
