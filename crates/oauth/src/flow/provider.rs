//! An authorization server, from its checked metadata.

use serde_json::{Value, json};
use url::Url;

use super::addresses::Guard;
use crate::Error;
use crate::client::Proof;
use crate::web::{list, text};

pub(super) struct Provider {
    pub issuer: String,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub registration_endpoint: Option<Url>,
    pub revocation_endpoint: Option<Url>,
    pub scopes: Vec<String>,
    /// `None` if it does not say.
    pub has_s256: Option<bool>,
    /// Whether its answers always carry `iss`.
    pub promises_issuer: bool,
    pub reads_client_documents: bool,
    proofs: Vec<String>,
}

impl Provider {
    pub fn read(metadata: &Value, guard: Guard) -> Result<Self, Error> {
        let missing = |key| Error::invalid(format!("the authorization server names no {key}"));
        let optional = |key| {
            text(metadata, key).map(|url| guard.check(&format!("the {key}"), url)).transpose()
        };
        let required = |key| optional(key)?.ok_or_else(|| missing(key));
        let is_on = |key| metadata.get(key) == Some(&Value::Bool(true));
        Ok(Self {
            issuer: text(metadata, "issuer").ok_or_else(|| missing("issuer"))?.to_owned(),
            authorization_endpoint: required("authorization_endpoint")?,
            token_endpoint: required("token_endpoint")?,
            registration_endpoint: optional("registration_endpoint")?,
            revocation_endpoint: optional("revocation_endpoint").unwrap_or_default(),
            scopes: list(metadata, "scopes_supported").unwrap_or_default(),
            has_s256: list(metadata, "code_challenge_methods_supported")
                .map(|methods| methods.iter().any(|method| method == "S256")),
            promises_issuer: is_on("authorization_response_iss_parameter_supported"),
            reads_client_documents: is_on("client_id_metadata_document_supported"),
            proofs: list(metadata, "token_endpoint_auth_methods_supported").unwrap_or_default(),
        })
    }

    /// What revision 2025-03-26 prescribes for a server with no metadata at all.
    pub fn assumed(origin: &str, guard: Guard) -> Result<Self, Error> {
        let metadata = json!({
            "issuer": origin,
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
            "code_challenge_methods_supported": ["S256"],
        });
        Self::read(&metadata, guard)
    }

    /// The first of `preferred` that it supports, or else the very first.
    pub fn choose_proof(&self, preferred: [Proof; 3]) -> Proof {
        let is_supported = |proof: &Proof| self.proofs.iter().any(|name| name == proof.name());
        preferred.into_iter().find(is_supported).unwrap_or(preferred[0])
    }
}
