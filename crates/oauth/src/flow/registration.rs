//! Getting a client id: from the config, or else by dynamic registration (RFC 7591).

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;
use toolscout_config::OAuth;
use url::Url;

use super::provider::Provider;
use crate::Error;
use crate::client::{Client, Proof, Source};
use crate::error::quoted;
use crate::grant::Grant;
use crate::web::{Web, text};

const WITH_SECRET: [Proof; 3] = [Proof::Basic, Proof::Post, Proof::None];
const WITHOUT_SECRET: [Proof; 3] = [Proof::None, Proof::Basic, Proof::Post];

/// The client that the config names, unless a new one must be registered.
pub(super) fn known(
    settings: &OAuth,
    provider: &Provider,
    previous: Option<&Grant>,
) -> Result<Option<Client>, Error> {
    let Some(id) = settings.client_id.clone() else { return Ok(None) };
    if Url::parse(&id).is_ok_and(|url| url.scheme() == "https" && url.path() != "/") {
        if provider.reads_client_documents {
            let source = Source::MetadataDocument;
            return Ok(Some(Client { id, secret: None, proof: Proof::None, source }));
        }
        if provider.registration_endpoint.is_some() && settings.client_secret.is_none() {
            return Ok(None);
        }
    }
    let previous = previous.filter(|grant| grant.client.source == Source::Configured);
    if let Some(grant) = previous.filter(|grant| grant.issuer != provider.issuer) {
        return Err(Error::invalid(format!(
            "oauth.clientId belongs to the issuer {}, but the server now names {}; \
             if that is expected, log out first",
            quoted(&grant.issuer),
            quoted(&provider.issuer),
        )));
    }
    let secret = settings.client_secret.clone().or_else(|| previous?.client.secret.clone());
    let proof = provider.choose_proof(WITH_SECRET);
    Ok(Some(Client { id, secret, proof, source: Source::Configured }))
}

/// Each login registers anew, since its port may differ and servers forget idle clients.
pub(super) async fn register(
    web: &Web,
    provider: &Provider,
    redirect_uri: &str,
    scopes: &[String],
) -> Result<Client, Error> {
    let endpoint = provider.registration_endpoint.as_ref().ok_or_else(|| {
        Error::invalid(format!(
            "{} does not register clients by itself; register one there and set oauth.clientId",
            quoted(&provider.issuer)
        ))
    })?;
    let mut metadata = json!({
        "client_name": "toolscout",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": provider.choose_proof(WITHOUT_SECRET).name(),
    });
    if !scopes.is_empty() {
        metadata["scope"] = scopes.join(" ").into();
    }
    let request = web.request(Method::POST, endpoint).header(CONTENT_TYPE, "application/json");
    let reply = web.json(request.body(metadata.to_string())).await?;
    let answer = reply.accepted("the client's registration", &[])?;

    let id = text(&answer, "client_id")
        .ok_or_else(|| Error::invalid("the client's registration yielded no client_id"))?;
    let assigned = text(&answer, "token_endpoint_auth_method");
    let assigned = WITH_SECRET.into_iter().find(|proof| assigned == Some(proof.name()));
    Ok(Client {
        id: id.to_owned(),
        secret: text(&answer, "client_secret").map(String::from),
        proof: assigned.unwrap_or_else(|| provider.choose_proof(WITH_SECRET)),
        source: Source::Registered,
    })
}
