//! Prompts, resources and completion.

use std::sync::Arc;

use toolscout_engine::{Offer, Route};
use toolscout_json::{Object, ObjectWriter, Raw, array, quote};
use toolscout_mcp::{Era, RpcError};

use crate::Gateway;
use crate::exchange::Exchange;
use crate::methods::{cacheable, required};

const NO_COMPLETIONS: &str = r#"{"completion":{"values":[]}}"#;

pub(crate) fn no_resource(uri: &str) -> RpcError {
    RpcError::new(RpcError::RESOURCE_NOT_FOUND, "no server has this resource")
        .with_data(&ObjectWriter::new().string("uri", uri).finish())
}

/// A read's result under the URI that was asked for. The server's own leads to another server.
fn as_listed(result: String, own: &str, listed: &str) -> String {
    if own == listed {
        return result;
    }
    let members = Object::parse(&result).unwrap_or_default();
    let Some(contents) = members.array("contents") else { return result };
    let renamed = |content: Raw<'_>| {
        let content = content.as_object()?;
        let uri = format!("{listed}{}", content.str("uri")?.strip_prefix(own)?);
        Some(ObjectWriter::new().string("uri", &uri).members(&content, &["uri"]).finish())
    };
    let contents = contents.into_iter().map(|it| renamed(it).unwrap_or_else(|| it.to_string()));
    ObjectWriter::new().raw("contents", array(contents)).members(&members, &["contents"]).finish()
}

impl Gateway {
    pub(crate) async fn list_offers(&self, era: Era, offer: Offer) -> String {
        self.engine.wait_for_offers().await;
        cacheable(era).raw(offer.key(), array(self.engine.offered(offer))).finish()
    }

    async fn prompt(&self, name: &str) -> Result<Route<'_>, RpcError> {
        if self.engine.route(Offer::Prompts, name).is_none() {
            self.engine.wait_for_offers().await;
        }
        self.engine
            .route(Offer::Prompts, name)
            .ok_or_else(|| RpcError::invalid_params(&format!("unknown prompt {name:.200}")))
    }

    pub(crate) async fn get_prompt(
        &self,
        exchange: &Arc<Exchange>,
        params: &Object<'_>,
    ) -> Result<String, RpcError> {
        let Route { server, own_name } = self.prompt(&required(params, "name")?).await?;
        self.engine
            .forward(server, "prompts/get", params, ("name", &quote(&own_name)), exchange.clone())
            .await
    }

    pub(crate) async fn read_resource(
        &self,
        exchange: &Arc<Exchange>,
        params: &Object<'_>,
    ) -> Result<String, RpcError> {
        let uri = required(params, "uri")?;
        if self.engine.route(Offer::Resources, &uri).is_none() {
            self.engine.wait_for_offers().await;
        }
        let mut outcome = Err(no_resource(&uri));
        for Route { server, own_name } in self.engine.routes_to_resource(&uri) {
            outcome = self
                .engine
                .forward(
                    server,
                    "resources/read",
                    params,
                    ("uri", &quote(&own_name)),
                    exchange.clone(),
                )
                .await
                .map(|result| as_listed(result, &own_name, &uri));
            if outcome.is_ok() {
                break;
            }
        }
        // The modern era has no code of its own for a missing resource.
        outcome.map_err(|error| match (exchange.era, error.code()) {
            (Era::Modern, Some(RpcError::RESOURCE_NOT_FOUND)) => {
                error.with_code(RpcError::INVALID_PARAMS)
            }
            _ => error,
        })
    }

    pub(crate) async fn complete(
        &self,
        exchange: &Arc<Exchange>,
        params: &Object<'_>,
    ) -> Result<String, RpcError> {
        let reference = params.object("ref").unwrap_or_default();
        let (key, route) = match reference.str("type").as_deref() {
            Some("ref/prompt") => {
                ("name", Some(self.prompt(&required(&reference, "name")?).await?))
            }
            Some("ref/resource") => {
                let uri = required(&reference, "uri")?;
                self.engine.wait_for_offers().await;
                (
                    "uri",
                    self.engine
                        .route(Offer::Templates, &uri)
                        .or_else(|| self.engine.routes_to_resource(&uri).into_iter().next()),
                )
            }
            _ => {
                return Err(RpcError::invalid_params("ref must be a ref/prompt or a ref/resource"));
            }
        };
        let Some(Route { server, own_name }) = route else { return Ok(NO_COMPLETIONS.into()) };
        let own = ObjectWriter::new().string(key, &own_name).members(&reference, &[key]).finish();
        // We offer completion if any server does, so the client cannot know that this one does not.
        match self
            .engine
            .forward(server, "completion/complete", params, ("ref", &own), exchange.clone())
            .await
        {
            Err(error) if error.code() == Some(RpcError::METHOD_NOT_FOUND) => {
                Ok(NO_COMPLETIONS.into())
            }
            outcome => outcome,
        }
    }
}
