//! The answer to each method, in each era.

use std::borrow::Cow;
use std::sync::Arc;

use toolscout_engine::Offer;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_mcp::{Era, RpcError, era};
use toolscout_servers::Upstream;

use crate::Gateway;
use crate::client::Client;
use crate::exchange::Exchange;
use crate::tasks::{self, offers_tasks};

impl Gateway {
    pub(crate) async fn result(
        &self,
        exchange: &Arc<Exchange>,
        method: &str,
        params: Object<'_>,
    ) -> Result<String, RpcError> {
        let (client, era) = (&exchange.client, exchange.era);
        let done = || Ok(Raw::EMPTY_OBJECT.to_string());
        let relayed = |result: Result<String, RpcError>| {
            result.map(|result| in_era(result, era, method == "resources/read"))
        };
        match (method, era) {
            ("tools/call", _) => self.call_tool(exchange, params).await,
            _ if method.ends_with("/list") && params.given("cursor").is_some() => {
                Err(RpcError::invalid_params("unknown cursor"))
            }
            ("tools/list", _) => Ok(cacheable(era).raw("tools", self.tools().await).finish()),
            ("prompts/list", _) => Ok(self.list_offers(era, Offer::Prompts).await),
            ("resources/list", _) => Ok(self.list_offers(era, Offer::Resources).await),
            ("resources/templates/list", _) => Ok(self.list_offers(era, Offer::Templates).await),
            ("prompts/get", _) => relayed(self.get_prompt(exchange, &params).await),
            ("resources/read", _) => relayed(self.read_resource(exchange, &params).await),
            ("completion/complete", _) => relayed(self.complete(exchange, &params).await),
            ("tasks/get" | "tasks/cancel", _)
            | ("tasks/result", Era::Legacy)
            | ("tasks/update", Era::Modern) => {
                relayed(self.ask_about_task(exchange, method, &params).await)
            }
            ("server/discover", _) => {
                let meta = ObjectWriter::new().raw(era::SERVER_INFO, era::IMPLEMENTATION);
                let result = cacheable(era).raw("supportedVersions", era::supported_versions());
                Ok(self.introduce(result, era).raw("_meta", meta.finish()).finish())
            }
            ("ping", Era::Legacy) => done(),
            ("logging/setLevel", Era::Legacy) => {
                client.state().log_level = Some(log_level(&required(&params, "level")?)?);
                done()
            }
            ("resources/subscribe" | "resources/unsubscribe", Era::Legacy) => {
                let uri = required(&params, "uri")?;
                let watched = if method == "resources/subscribe" {
                    Some(self.watch(&uri).await?)
                } else {
                    None
                };
                let all = &mut client.state().watched;
                all.retain(|watched| watched.uri != uri);
                all.extend(watched);
                done()
            }
            (other, _) => Err(RpcError::method_not_found(other)),
        }
    }

    pub(crate) fn initialize(
        &self,
        client: &Arc<Client>,
        params: Raw<'_>,
    ) -> Result<String, RpcError> {
        let params = params
            .as_object()
            .ok_or_else(|| RpcError::invalid_params("params must be an object"))?;
        let capabilities = client.session.get_or_init(|| {
            params.given("capabilities").unwrap_or(Raw::EMPTY_OBJECT).text().into()
        });
        if client.is_only {
            self.engine.pool().declare_client(capabilities);
        }
        self.welcome(client);
        let asked = params.str("protocolVersion").unwrap_or_default();
        let version = era::LEGACY_VERSIONS.into_iter().find(|&version| version == asked);
        let result = ObjectWriter::new()
            .string("protocolVersion", version.unwrap_or(era::LEGACY_VERSIONS[0]));
        Ok(self.introduce(result, Era::Legacy).raw("serverInfo", era::IMPLEMENTATION).finish())
    }

    /// Whether a server has a capability, or has yet to say. A client never asks us again.
    fn may_have(&self, has: impl Fn(&Upstream) -> Option<bool>) -> bool {
        let mut servers = self.engine.pool().servers().iter();
        servers.any(|server| has(server).unwrap_or(server.config().transport.is_ok()))
    }

    pub(crate) fn may_offer(&self, capability: &str) -> bool {
        self.may_have(|server| server.offers(capability))
    }

    /// Clients add tools of their own for a server with resources, so we claim only what is there.
    fn introduce(&self, result: ObjectWriter, era: Era) -> ObjectWriter {
        let relayed = [
            ("prompts", r#"{"listChanged":true}"#),
            ("resources", r#"{"listChanged":true,"subscribe":true}"#),
            ("completions", "{}"),
            ("logging", "{}"),
        ];
        let mut all = ObjectWriter::new().raw("tools", r#"{"listChanged":true}"#);
        for (name, details) in relayed {
            all = all.optional(name, self.may_offer(name).then_some(details));
        }
        all = match era {
            _ if !self.may_have(|server| offers_tasks(server, era)) => all,
            Era::Legacy => all.raw("tasks", r#"{"cancel":{},"requests":{"tools":{"call":{}}}}"#),
            Era::Modern => {
                all.raw("extensions", ObjectWriter::new().raw(tasks::EXTENSION, "{}").finish())
            }
        };
        let presentation = self.presentation();
        let instructions = Some(&presentation.instructions).filter(|text| !text.is_empty());
        result
            .raw("capabilities", all.finish())
            .optional("instructions", instructions.map(|text| toolscout_json::quote(text)))
    }
}

pub(crate) fn required<'a>(params: &Object<'a>, key: &str) -> Result<Cow<'a, str>, RpcError> {
    params.str(key).ok_or_else(|| RpcError::invalid_params(&format!("{key} must be a string")))
}

pub(crate) fn log_level(name: &str) -> Result<&'static str, RpcError> {
    let level = era::severity(name).map(|severity| era::LOG_LEVELS[severity]);
    level.ok_or_else(|| RpcError::invalid_params(&format!("unknown log level {name:.40}")))
}

/// Asking us again costs nothing, and what we list is one user's own.
pub(crate) fn cacheable(era: Era) -> ObjectWriter {
    match era {
        Era::Legacy => ObjectWriter::new(),
        Era::Modern => ObjectWriter::new()
            .string("resultType", "complete")
            .raw("ttlMs", "0")
            .string("cacheScope", "private"),
    }
}

/// A server's result with what a modern client requires, and a legacy server does not give.
fn in_era(result: String, era: Era, is_cacheable: bool) -> String {
    let members = Object::trusted(&result);
    match era {
        Era::Modern if members.get("resultType").is_none() => {
            let start = if is_cacheable {
                cacheable(era)
            } else {
                ObjectWriter::new().string("resultType", "complete")
            };
            start
                .members(&members, if is_cacheable { &["ttlMs", "cacheScope"] } else { &[] })
                .finish()
        }
        _ => result,
    }
}
