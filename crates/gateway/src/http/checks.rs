//! A modern request's headers must agree with its body, since proxies act on the one and we on the other.

use axum::http::HeaderMap;
use toolscout_json::{Object, Raw};
use toolscout_mcp::{RpcError, era, headers};

use crate::Gateway;
use crate::client::Client;

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default().trim())
}

impl Gateway {
    pub(super) fn check_modern(
        &self,
        client: &Client,
        sent: &HeaderMap,
        method: &str,
        params: &Object<'_>,
    ) -> Result<(), RpcError> {
        let agree = |name: &str, in_body: Option<&str>| {
            let in_header = header(sent, name).map(headers::decode);
            let number = |text: &str| {
                text.parse::<f64>()
                    .ok()
                    .filter(|_| in_body.is_some_and(|body| body.ends_with(".0")))
            };
            let is_same = match (in_header, in_body) {
                (Some(Some(header)), Some(body)) => {
                    header == body || number(body).is_some_and(|body| number(&header) == Some(body))
                }
                (header, body) => header.is_none() && body.is_none(),
            };
            let mismatch = || {
                RpcError::new(
                    RpcError::HEADER_MISMATCH,
                    &format!("the {name} header is missing or differs from the body"),
                )
            };
            is_same.then_some(()).ok_or_else(mismatch)
        };
        let meta = params.object("_meta").unwrap_or_default();
        if let Some(version) = meta.str(era::PROTOCOL_VERSION) {
            agree(headers::VERSION, Some(&version))?;
        }
        client.era(if method == "ping" { "" } else { method }, &meta)?;
        agree(headers::METHOD, Some(method))?;
        let Some(name) = headers::name_of(method, params) else { return Ok(()) };
        agree(headers::NAME, Some(&name))?;

        let snapshot = self.engine.snapshot();
        let Some(tool) = snapshot.catalog().named(&name).filter(|_| method == "tools/call") else {
            return Ok(());
        };
        let mirrored = headers::mirrored(
            snapshot.catalog()[tool].tool().schema(),
            params.get("arguments").unwrap_or(Raw::NULL),
        );
        mirrored.iter().flatten().try_for_each(|(name, value)| agree(name, value.as_deref()))
    }
}
