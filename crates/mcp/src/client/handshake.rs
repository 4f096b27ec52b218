//! Finds out which era a server speaks, and opens the connection in it.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use toolscout_json::{Object, ObjectWriter};

use super::{Connection, Pending, Purpose, RequestError};
use crate::{Era, RpcError, era, message};

/// After this, `initialize` is sent too. The probe stays open: the server may only be slow.
const PROBE_PATIENCE: Duration = Duration::from_secs(1);

/// What a server says of itself.
#[derive(Clone, Debug)]
pub struct Greeting {
    pub era: Era,
    pub instructions: String,
    /// A JSON object.
    pub capabilities: String,
    version: String,
}

impl Greeting {
    fn read(era: Era, result: &str) -> Self {
        let result = Object::parse(result).unwrap_or_default();
        Self {
            era,
            instructions: result.str("instructions").unwrap_or_default().into_owned(),
            capabilities: result.get("capabilities").map_or("{}".into(), |all| all.compact()),
            version: result
                .str("protocolVersion")
                .unwrap_or(era::MODERN_VERSION.into())
                .into_owned(),
        }
    }

    pub fn capability(&self, name: &str) -> Option<Object<'_>> {
        Object::parse(&self.capabilities).ok()?.object(name)
    }
}

impl Connection {
    /// Opens the connection. A server `known` to be legacy is spared the probe, which makes some
    /// exit; if it has moved on since, its refusal leads to the probe after all.
    pub async fn open(self: &Arc<Self>, known: Option<Era>) -> Result<Greeting, RequestError> {
        let greeting = match known {
            Some(Era::Legacy) => self.initialize_or(None).await?,
            _ => {
                let mut probe = self.discover();
                match timeout(PROBE_PATIENCE, &mut probe).await {
                    Ok(answer) => match self.settle_probe(answer).await? {
                        Some(greeting) => greeting,
                        None => self.initialize().await?,
                    },
                    Err(_) => self.initialize_or(Some(probe)).await?,
                }
            }
        };
        self.protocol.get_or_init(|| (greeting.era, greeting.version.clone()));
        if greeting.era == Era::Legacy {
            self.send(
                message::notification("notifications/initialized", "{}"),
                Purpose::Initialized,
            );
        }
        Ok(greeting)
    }

    /// Asks a modern server for the notifications that a legacy one sends unasked.
    pub fn listen(self: &Arc<Self>, greeting: &Greeting) -> Option<Pending> {
        let can_change = |list| greeting.capability(list)?.bool("listChanged").filter(|&can| can);
        let add = |filter: ObjectWriter, (list, key, _)| {
            filter.optional(key, can_change(list).map(|_| "true"))
        };
        let filter = era::LIST_CHANGES.into_iter().fold(ObjectWriter::new(), add);
        (!filter.is_empty() && greeting.era == Era::Modern).then(|| {
            self.request(era::LISTEN, ObjectWriter::new().raw("notifications", filter.finish()))
        })
    }

    fn discover(self: &Arc<Self>) -> Pending {
        self.request("server/discover", ObjectWriter::new())
    }

    async fn initialize(self: &Arc<Self>) -> Result<Greeting, RequestError> {
        let params = ObjectWriter::new()
            .string("protocolVersion", era::LEGACY_VERSIONS[0])
            .raw("capabilities", self.owner.capabilities())
            .raw("clientInfo", era::IMPLEMENTATION);
        Ok(Greeting::read(Era::Legacy, &self.request("initialize", params).await?))
    }

    /// A server that refuses `initialize` is modern, or has turned modern by answering `probe`.
    async fn initialize_or(
        self: &Arc<Self>,
        probe: Option<Pending>,
    ) -> Result<Greeting, RequestError> {
        match self.initialize().await {
            Err(refusal @ (RequestError::Rpc(_) | RequestError::Status(400 | 404, _))) => {
                let answer = probe.unwrap_or_else(|| self.discover()).await;
                self.settle_probe(answer).await?.ok_or(refusal)
            }
            answer => answer,
        }
    }

    /// A server that refuses our version while listing it is asked once more.
    async fn settle_probe(
        self: &Arc<Self>,
        answer: Result<String, RequestError>,
    ) -> Result<Option<Greeting>, RequestError> {
        match &answer {
            Err(RequestError::Rpc(error)) if lists_our_version(error) => {
                modern(self.discover().await)
            }
            _ => modern(answer),
        }
    }
}

fn lists_our_version(error: &RpcError) -> bool {
    let supported = error.members().object("data").unwrap_or_default().strings("supported");
    error.code() == Some(RpcError::UNSUPPORTED_VERSION)
        && supported.iter().any(|version| version == era::MODERN_VERSION)
}

/// The greeting in an answer to `server/discover`, or `None` if `initialize` is worth trying.
fn modern(answer: Result<String, RequestError>) -> Result<Option<Greeting>, RequestError> {
    match answer {
        Ok(result) => {
            let versions = Object::parse(&result).unwrap_or_default().strings("supportedVersions");
            let is_spoken = versions.iter().any(|version| version == era::MODERN_VERSION);
            Ok(is_spoken.then(|| Greeting::read(Era::Modern, &result)))
        }
        Err(RequestError::Rpc(error)) if error.code() == Some(RpcError::UNSUPPORTED_VERSION) => {
            let supported = error.members().object("data").unwrap_or_default().strings("supported");
            if supported.iter().any(|version| era::LEGACY_VERSIONS.contains(&version.as_ref())) {
                return Ok(None);
            } else if lists_our_version(&error) {
                return Err(RequestError::Rpc(error));
            }
            let message =
                format!("it speaks only MCP {}, which toolscout does not", supported.join(", "));
            Err(RequestError::Rpc(error.with_message(&message)))
        }
        Err(closed @ (RequestError::Closed(_) | RequestError::Refused(_))) => Err(closed),
        Err(_) => Ok(None),
    }
}
