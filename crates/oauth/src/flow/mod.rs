//! Logging in: the authorization code flow, with PKCE.

mod addresses;
mod answer;
mod callback;
mod discovery;
mod provider;
mod registration;
mod scopes;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use toolscout_config::{Environment, OAuth, Remote};
use url::Url;

pub use self::answer::Answer;
use self::callback::Callback;
use self::discovery::Discovery;
use crate::grant::Grant;
use crate::store::Store;
use crate::web::Web;
use crate::{Error, Place};

/// A login that waits for the user to visit [`url`](Self::url).
pub struct Attempt<'a> {
    store: &'a Store,
    web: Web,
    callback: Callback,
    url: Url,
    state: String,
    verifier: String,
    promises_issuer: bool,
    /// Still without tokens.
    grant: Grant,
}

/// What a login achieved.
#[derive(Debug)]
pub struct LoggedIn {
    pub issuer: String,
    /// Those that were asked for.
    pub scopes: Vec<String>,
    pub place: Place,
}

/// The variables that stand in for settings missing from the config.
pub(crate) struct Overrides {
    client_secret: Option<String>,
    callback_port: Option<String>,
}

impl Overrides {
    pub fn read(environment: &Environment) -> Self {
        let read = |name| environment.non_empty(name).map(String::from);
        Self {
            client_secret: read("MCP_CLIENT_SECRET"),
            callback_port: read("MCP_OAUTH_CALLBACK_PORT"),
        }
    }

    fn fill(&self, settings: &OAuth) -> Result<OAuth, Error> {
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let port = self.callback_port.as_ref().map(|port| port.trim().parse()).transpose();
        let port = port.map_err(|_| Error::invalid("MCP_OAUTH_CALLBACK_PORT is not a port"))?;
        Ok(OAuth {
            client_id: given(&settings.client_id),
            client_secret: given(&settings.client_secret).or(self.client_secret.clone()),
            callback_port: settings.callback_port.or(port),
            auth_server_metadata_url: given(&settings.auth_server_metadata_url),
            scopes: settings.scopes.clone(),
        })
    }
}

impl<'a> Attempt<'a> {
    pub(crate) async fn begin(
        store: &'a Store,
        remote: &Remote,
        overrides: &Overrides,
    ) -> Result<Self, Error> {
        let settings = overrides.fill(&remote.oauth)?;
        let callback = Callback::listen(settings.callback_port.unwrap_or(0)).await?;
        let web = Web::new()?;
        let found = Discovery::new(&web, remote, &settings)?.run(store.challenge()).await?;
        let previous = store.load().await.unwrap_or_else(|error| {
            tracing::warn!("the previous login cannot be read: {error}");
            None
        });
        let scopes = scopes::choose(&settings.scopes, &found, previous.as_ref());
        let provider = found.provider;
        let client = match registration::known(&settings, &provider, previous.as_ref())? {
            Some(client) => client,
            None => registration::register(&web, &provider, &callback.url, &scopes).await?,
        };

        let (state, verifier) = (random()?, random()?);
        let mut url = provider.authorization_endpoint;
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &client.id)
            .append_pair("redirect_uri", &callback.url)
            .append_pair("state", &state)
            .append_pair(
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)),
            )
            .append_pair("code_challenge_method", "S256")
            .append_pair("resource", &found.resource);
        if !scopes.is_empty() {
            url.query_pairs_mut().append_pair("scope", &scopes.join(" "));
        }
        // Without this, OpenID Connect has the scope ignored.
        if scopes.iter().any(|scope| scope == scopes::OFFLINE_ACCESS) {
            url.query_pairs_mut().append_pair("prompt", "consent");
        }
        let grant = Grant {
            identity: random()?,
            issuer: provider.issuer,
            token_endpoint: provider.token_endpoint.into(),
            revocation_endpoint: provider.revocation_endpoint.map(String::from),
            resource: found.resource,
            client,
            scopes,
            configured_scopes: settings.scopes,
            access: None,
            refresh_token: None,
        };
        let promises_issuer = provider.promises_issuer;
        Ok(Self { store, web, callback, url, state, verifier, promises_issuer, grant })
    }

    /// Where the user approves the login. Always an `https` URL, or an `http` one on loopback.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Waits for the browser to come back. It may be cancelled and called again.
    pub async fn answer(&mut self) -> Answer {
        self.callback.answer().await
    }

    /// Checks the answer, trades it for tokens and stores them.
    pub async fn finish(self, answer: Answer) -> Result<LoggedIn, Error> {
        let Self { store, mut grant, .. } = self;
        let redirect_uri = self.callback.url.clone();
        self.callback.close().await;
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", answer.code(&self.state, &grant.issuer, self.promises_issuer)?),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &redirect_uri),
        ];
        grant.obtain(&self.web, "the token request", &fields).await?;
        let place = store.create(&grant, &store.lock().await?).await?;
        store.forget_challenge();
        Ok(LoggedIn { issuer: grant.issuer, scopes: grant.scopes, place })
    }
}

/// 256 bits, as text that is safe in a URL.
fn random() -> Result<String, Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::invalid(format!("there are no random numbers: {error}")))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
