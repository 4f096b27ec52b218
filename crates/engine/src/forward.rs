//! Requests other than tool calls, taken to the server that they concern.

use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter};
use toolscout_mcp::{Behalf, Caller, RequestError, RpcError};
use toolscout_search::tidy;
use toolscout_servers::Upstream;

use crate::Engine;

impl Engine {
    /// Relays `params`, with the member `changed` replaced by other JSON.
    pub async fn forward(
        &self,
        server: &Upstream,
        method: &str,
        params: &Object<'_>,
        changed: (&str, &str),
        caller: Arc<dyn Caller>,
    ) -> Result<String, RpcError> {
        let behalf = Behalf {
            caller: Some(caller),
            meta: params.object("_meta").unwrap_or_default(),
            ..Behalf::default()
        };
        let params =
            || ObjectWriter::new().raw(changed.0, changed.1).members(params, &[changed.0, "_meta"]);
        let attempt = || async {
            let mut lease =
                server.lease(behalf.caller.as_ref()).await.map_err(RequestError::Refused)?;
            lease.relay(method, params, &behalf).await
        };
        let outcome = match attempt().await {
            Err(RequestError::SessionExpired) => attempt().await,
            outcome => outcome,
        };
        outcome.map_err(|error| Self::blame(server, error))
    }

    /// A server's own error as it is, and any other with the server's name.
    pub fn blame(server: &Upstream, error: RequestError) -> RpcError {
        match error {
            RequestError::Rpc(own) => own,
            other => RpcError::new(
                RpcError::INTERNAL,
                &format!("server {}: {other}", tidy::one_line(&server.config().name)),
            ),
        }
    }
}
