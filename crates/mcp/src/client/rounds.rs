//! Takes a modern server's `input_required` rounds for a client that knows nothing of them.

use std::sync::Arc;
use std::time::Duration;

use toolscout_json::{Object, ObjectWriter, Raw};

use super::{Behalf, Connection, RequestError};
use crate::{Era, RpcError, era};

const MAX_ROUNDS: u32 = 32;

/// A round that asks for nothing means "come back later".
const EMPTY_ROUND_WAIT: Duration = Duration::from_millis(100);

impl Connection {
    /// Relays a request and sees it through to a result that its caller can take.
    pub async fn exchange(
        self: &Arc<Self>,
        method: &str,
        params: impl Fn() -> ObjectWriter,
        behalf: &Behalf<'_>,
    ) -> Result<String, RequestError> {
        let mut result = self.relay(method, params(), behalf).await?;
        if self.era() == Some(Era::Legacy)
            || behalf.caller.as_ref().is_some_and(|caller| caller.era() == Era::Modern)
        {
            return Ok(result);
        }
        for round in 0..MAX_ROUNDS {
            let interim = Object::trusted(&result);
            if interim.str("resultType").as_deref() != Some(era::INPUT_REQUIRED) {
                return Ok(result);
            }
            let mut responses = ObjectWriter::new();
            for (key, request) in interim.object("inputRequests").unwrap_or_default().iter() {
                let request = request.as_object().unwrap_or_default();
                let asked = request.str("method").unwrap_or_default();
                let answer = match &behalf.caller {
                    Some(caller) => {
                        caller
                            .ask(
                                &asked,
                                request.given("params").unwrap_or(Raw::EMPTY_OBJECT).text(),
                            )
                            .await
                    }
                    None => Err(RpcError::new(RpcError::INTERNAL, "there is no client to ask")),
                };
                let unanswered = |error: RpcError| {
                    RequestError::Closed(format!(
                        "it needs an answer to {asked:.100}: {}",
                        error.message()
                    ))
                };
                responses = responses.raw(key, answer.map_err(unanswered)?);
            }
            if responses.is_empty() {
                tokio::time::sleep(EMPTY_ROUND_WAIT * round).await;
            }
            let retry = params()
                .optional("inputResponses", (!responses.is_empty()).then(|| responses.finish()))
                .optional("requestState", interim.given("requestState"));
            result = self.relay(method, retry, behalf).await?;
        }
        Err(RequestError::Closed(format!("it asked for input more than {MAX_ROUNDS} times")))
    }
}
