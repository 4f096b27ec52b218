//! One request as the servers behind it see it: where their progress, logs and questions go.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures_util::future::{BoxFuture, ready};
use tokio::sync::{mpsc, oneshot};
use toolscout_json::{Object, ObjectWriter};
use toolscout_mcp::{Caller, Era, Outbox, RpcError, era, message};

use crate::client::Client;

pub(crate) struct Exchange {
    pub client: Arc<Client>,
    pub era: Era,
    pub capabilities: Arc<str>,
    /// Only a modern request has a level of its own.
    pub log_level: Option<&'static str>,
    pub reply: Mutex<Reply>,
    /// Takes the questions that a modern client is to get in an `input_required` result.
    pub questions: Option<mpsc::UnboundedSender<Question>>,
    /// A JSON string.
    pub cancel_reason: Arc<OnceLock<String>>,
}

/// A call that is held open goes on under the client's next request, so this can change.
#[derive(Clone)]
pub(crate) struct Reply {
    pub outbox: Outbox,
    pub progress_token: Option<String>,
}

pub(crate) struct Question {
    /// `{"method", "params"}`
    pub request: String,
    pub answer: oneshot::Sender<Result<String, RpcError>>,
}

impl Exchange {
    /// Stands for a legacy client between its requests.
    pub fn standing(client: Arc<Client>) -> Option<Arc<dyn Caller>> {
        let reply = Reply { outbox: client.state().standing.clone()?, progress_token: None };
        let capabilities = client.session.get()?.clone();
        Some(Arc::new(Self {
            client,
            era: Era::Legacy,
            capabilities,
            log_level: None,
            reply: reply.into(),
            questions: None,
            cancel_reason: Arc::default(),
        }))
    }

    pub fn reply(&self) -> MutexGuard<'_, Reply> {
        self.reply.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn can_answer(&self, method: &str, params: &str) -> bool {
        let all = Object::parse(&self.capabilities).unwrap_or_default();
        let Some(declared) = era::capability_for(method).and_then(|name| all.object(name)) else {
            return false;
        };
        let mode = Object::parse(params).unwrap_or_default().str("mode").unwrap_or("form".into());
        // An empty `elicitation` means forms only.
        method != "elicitation/create"
            || declared.get(&mode).is_some()
            || (mode == "form" && declared.get("url").is_none())
    }

    fn ask_by_request(
        &self,
        method: &str,
        params: &str,
    ) -> BoxFuture<'static, Result<String, RpcError>> {
        let (answer, answered) = oneshot::channel();
        let own = Some(self.reply().outbox.clone()).filter(|outbox| !outbox.is_closed());
        let mut state = self.client.state();
        let Some(outbox) = own.or_else(|| state.standing.clone()) else {
            return Box::pin(ready(Err(gone())));
        };
        state.last_number += 1;
        let id = state.last_number;
        state.questions.insert(id, answer);
        outbox.send(message::request(id, method, params));
        let asked = Asked { client: self.client.clone(), outbox, id };
        Box::pin(async move {
            let _asked = asked;
            answered.await.unwrap_or_else(|_| Err(gone()))
        })
    }
}

fn gone() -> RpcError {
    RpcError::new(RpcError::INTERNAL, "the client gave no answer")
}

/// Withdraws a question that is dropped unanswered.
struct Asked {
    client: Arc<Client>,
    outbox: Outbox,
    id: u64,
}

impl Drop for Asked {
    fn drop(&mut self) {
        if self.client.state().questions.remove(&self.id).is_some() {
            let params = ObjectWriter::new().raw("requestId", self.id.to_string());
            self.outbox.send(message::notification(era::CANCELLED, &params.finish()));
        }
    }
}

impl Caller for Exchange {
    fn client(&self) -> u64 {
        self.client.id
    }

    fn era(&self) -> Era {
        self.era
    }

    fn capabilities(&self) -> &str {
        &self.capabilities
    }

    fn wants_progress(&self) -> bool {
        self.reply().progress_token.is_some()
    }

    fn log_level(&self) -> Option<&'static str> {
        if self.era == Era::Modern { self.log_level } else { self.client.state().log_level }
    }

    fn cancel_reason(&self) -> Option<String> {
        self.cancel_reason.get().cloned()
    }

    fn notify(&self, method: &str, params: &Object<'_>) {
        let Reply { outbox, progress_token } = self.reply().clone();
        let is_wanted = match (method, self.log_level()) {
            (era::PROGRESS, _) => progress_token.is_some(),
            (era::LOG_MESSAGE, Some(least)) => {
                era::severity(&params.str("level").unwrap_or_default()) >= era::severity(least)
            }
            _ => self.era == Era::Legacy,
        };
        if is_wanted {
            let token = progress_token.filter(|_| method == era::PROGRESS);
            let params = ObjectWriter::new()
                .optional(era::PROGRESS_TOKEN, token)
                .members(params, &[era::PROGRESS_TOKEN]);
            outbox.send_unless_congested(message::notification(method, &params.finish()));
        }
    }

    fn ask(&self, method: &str, params: &str) -> BoxFuture<'static, Result<String, RpcError>> {
        if !self.can_answer(method, params) {
            let refusal = RpcError::new(
                RpcError::METHOD_NOT_FOUND,
                &format!("the client does not support this {method:.100}"),
            );
            return Box::pin(ready(Err(refusal)));
        } else if self.era == Era::Legacy {
            return self.ask_by_request(method, params);
        }
        let (answer, answered) = oneshot::channel();
        let request = ObjectWriter::new().string("method", method).raw("params", params).finish();
        self.questions.as_ref().map(|questions| questions.send(Question { request, answer }));
        Box::pin(async { answered.await.unwrap_or_else(|_| Err(gone())) })
    }
}
