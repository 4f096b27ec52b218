//! The answer to each method, in each era.

use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_mcp::{Era, RpcError, era, message};

use crate::Gateway;
use crate::client::Client;

pub(crate) const LISTEN: &str = "subscriptions/listen";
const CAPABILITIES: &str = r#"{"tools":{"listChanged":true}}"#;

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub id: Raw<'a>,
    pub method: &'a str,
    pub params: Raw<'a>,
}

impl<'a> Request<'a> {
    fn params(self) -> Result<Object<'a>, RpcError> {
        self.params.as_object().ok_or_else(|| RpcError::invalid_params("params must be an object"))
    }

    fn reply(self, client: &Client, outcome: Result<String, RpcError>) {
        client.outbox.send(match outcome {
            Ok(result) => message::result(self.id, &result),
            Err(error) => message::error(self.id, &error),
        });
    }
}

impl Gateway {
    /// Opens a legacy session, or a modern subscription.
    pub(crate) fn open(&self, client: &Client, request: Request<'_>) {
        let outcome = request.params().and_then(|params| {
            if request.method != LISTEN {
                client.initialize();
                return Ok(Some(self.initialize_result(&params)));
            }
            if client.era(LISTEN, &params)? == Era::Legacy {
                return Err(RpcError::method_not_found(LISTEN));
            }
            client.subscribe(request.id, &params.object("notifications").unwrap_or_default());
            Ok(None)
        });
        if let Some(outcome) = outcome.transpose() {
            request.reply(client, outcome);
        }
    }

    pub(crate) async fn answer(&self, client: &Client, request: Request<'_>) {
        request.reply(client, self.result(client, request).await);
    }

    async fn result(&self, client: &Client, request: Request<'_>) -> Result<String, RpcError> {
        let params = request.params()?;
        let era = client.era(request.method, &params)?;
        match (request.method, era) {
            ("tools/call", _) => self.call_tool(client, era, params).await,
            ("tools/list", _) if params.given("cursor").is_some() => {
                Err(RpcError::invalid_params("unknown cursor"))
            }
            ("tools/list", _) => Ok(cacheable(era).raw("tools", self.tools().await).finish()),
            ("server/discover", _) => {
                let meta = ObjectWriter::new().raw(era::SERVER_INFO, era::IMPLEMENTATION);
                let result = cacheable(era).raw("supportedVersions", era::supported_versions());
                Ok(self.introduce(result).raw("_meta", meta.finish()).finish())
            }
            ("ping", Era::Legacy) => Ok(Raw::EMPTY_OBJECT.to_string()),
            (other, _) => Err(RpcError::method_not_found(other)),
        }
    }

    fn initialize_result(&self, params: &Object<'_>) -> String {
        let asked = params.str("protocolVersion").unwrap_or_default();
        let version = era::LEGACY_VERSIONS.into_iter().find(|&version| version == asked);
        let result = ObjectWriter::new()
            .string("protocolVersion", version.unwrap_or(era::LEGACY_VERSIONS[0]));
        self.introduce(result).raw("serverInfo", era::IMPLEMENTATION).finish()
    }

    fn introduce(&self, result: ObjectWriter) -> ObjectWriter {
        let result = result.raw("capabilities", CAPABILITIES);
        if self.instructions.is_empty() {
            result
        } else {
            result.string("instructions", &self.instructions)
        }
    }
}

/// Asking us again costs nothing, and what we list is one user's own.
fn cacheable(era: Era) -> ObjectWriter {
    match era {
        Era::Legacy => ObjectWriter::new(),
        Era::Modern => ObjectWriter::new()
            .string("resultType", "complete")
            .raw("ttlMs", "0")
            .string("cacheScope", "private"),
    }
}
