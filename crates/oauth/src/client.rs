//! Who we are to an authorization server, and how we prove it.

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::Error;
use crate::web::Web;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub proof: Proof,
    pub source: Source,
}

/// Where the secret goes in a request.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Proof {
    None,
    Basic,
    Post,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Source {
    Configured,
    MetadataDocument,
    Registered,
}

/// The form fields whose values are credentials.
const SECRET_FIELDS: &[&str] = &["code", "code_verifier", "refresh_token", "token"];

impl Proof {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Basic => "client_secret_basic",
            Self::Post => "client_secret_post",
        }
    }
}

impl Client {
    /// Posts a form to the token or revocation endpoint, as this client.
    pub async fn post(
        &self,
        web: &Web,
        what: &'static str,
        endpoint: &str,
        fields: &[(&str, &str)],
    ) -> Result<Value, Error> {
        let url = Url::parse(endpoint).map_err(|_| Error::invalid("the login is damaged"))?;
        let mut request = web.request(Method::POST, &url);
        let mut form = fields.to_vec();
        match (self.proof, self.secret.as_deref()) {
            (Proof::Basic, Some(secret)) => {
                request = request.basic_auth(encoded(&self.id), Some(encoded(secret)));
            }
            (Proof::Post, Some(secret)) => {
                form.extend([("client_id", self.id.as_str()), ("client_secret", secret)]);
            }
            _ => form.push(("client_id", &self.id)),
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(body);

        let secrets = fields.iter().filter(|(name, _)| SECRET_FIELDS.contains(name));
        let secrets = secrets.map(|(_, value)| *value).chain(self.secret.as_deref());
        let secrets: Vec<_> = secrets.flat_map(|it| [it.to_owned(), encoded(it)]).collect();
        let reply = web.json(request).await?;
        reply.accepted(what, &secrets.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
