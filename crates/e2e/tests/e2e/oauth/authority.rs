//! A strict authorization server. A refresh token that is used twice ends every login.

use std::collections::BTreeMap;

use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use url::Url;

use super::mock::{Request, reply, with_header};
use crate::harness::*;

/// Every code and token starts with it, so that a leak is easy to see.
pub const SECRET: &str = "s3cret-";

#[derive(Default)]
pub struct Authority {
    pub issuer: String,
    pub metadata: Value,
    pub metadata_path: &'static str,
    /// Of the token that a login yields. Refreshed ones last an hour.
    pub first_lifetime: u64,
    pub rotates: bool,
    /// Given instead of the next answer from the token endpoint.
    pub next_token_answer: Option<Response>,
    /// The valid ones, with their scopes.
    pub access_tokens: BTreeMap<String, String>,
    pub refresh_tokens: BTreeMap<String, String>,
    codes: BTreeMap<String, Request>,
    serial: u32,
}

impl Authority {
    pub fn new(issuer: &str) -> Self {
        Self {
            issuer: issuer.to_owned(),
            metadata: json!({
                "issuer": issuer,
                "authorization_endpoint": format!("{issuer}/authorize"),
                "token_endpoint": format!("{issuer}/token"),
                "registration_endpoint": format!("{issuer}/register"),
                "revocation_endpoint": format!("{issuer}/revoke"),
                "code_challenge_methods_supported": ["S256"],
                "authorization_response_iss_parameter_supported": true,
            }),
            metadata_path: "/.well-known/oauth-authorization-server",
            first_lifetime: 3600,
            rotates: true,
            ..Self::default()
        }
    }

    pub fn answer(&mut self, request: &Request) -> Response {
        match request.path.as_str() {
            path if path == self.metadata_path => reply(200, self.metadata.clone()),
            "/register" => reply(201, json!({"client_id": format!("client-of-{}", self.issuer)})),
            "/authorize" => self.authorize(request),
            "/token" => self.next_token_answer.take().unwrap_or_else(|| self.token(request)),
            "/revoke" => {
                self.access_tokens.remove(request.field("token"));
                self.refresh_tokens.remove(request.field("token"));
                reply(200, json!({}))
            }
            _ => reply(404, json!({})),
        }
    }

    fn authorize(&mut self, request: &Request) -> Response {
        let code = self.mint();
        self.codes.insert(code.clone(), request.clone());
        let answer = [("code", &*code), ("state", request.field("state")), ("iss", &self.issuer)];
        let url = Url::parse_with_params(request.field("redirect_uri"), answer).unwrap();
        with_header(reply(302, json!({})), "location", url.as_str())
    }

    fn token(&mut self, request: &Request) -> Response {
        let is_login = request.field("grant_type") == "authorization_code";
        let scope = if is_login { self.redeem(request) } else { self.refresh(request) };
        let Some(scope) = scope.filter(|_| !request.field("resource").is_empty()) else {
            return reply(400, json!({"error": "invalid_grant"}));
        };
        let (access, refresh) = (self.mint(), self.mint());
        let lifetime = if is_login { self.first_lifetime } else { 3600 };
        let mut answer =
            json!({"access_token": access, "token_type": "Bearer", "expires_in": lifetime});
        if lifetime > 0 {
            self.access_tokens.insert(access, scope.clone());
        }
        if is_login || self.rotates {
            answer["refresh_token"] = json!(refresh);
            self.refresh_tokens.insert(refresh, scope);
        }
        reply(200, answer)
    }

    fn redeem(&mut self, request: &Request) -> Option<String> {
        let asked = self.codes.remove(request.field("code"))?;
        let hash = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(request.field("code_verifier")));
        let is_valid = asked.field("code_challenge_method") == "S256"
            && asked.field("code_challenge") == hash
            && ["redirect_uri", "resource"].iter().all(|it| asked.field(it) == request.field(it));
        is_valid.then(|| asked.field("scope").to_owned())
    }

    fn refresh(&mut self, request: &Request) -> Option<String> {
        let token = request.field("refresh_token");
        let scope = self.refresh_tokens.get(token).cloned();
        if scope.is_none() {
            self.access_tokens.clear();
            self.refresh_tokens.clear();
        } else if self.rotates {
            self.refresh_tokens.remove(token);
        }
        scope
    }

    fn mint(&mut self) -> String {
        self.serial += 1;
        format!("{SECRET}{}", self.serial)
    }
}
