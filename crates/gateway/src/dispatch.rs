//! A client's messages, whatever carried them: each request runs as a task of its own.

use std::sync::{Arc, OnceLock};

use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use toolscout_json::{Object, Outline, Raw, nests_deeper_than};
use toolscout_mcp::{Era, Message, Outbox, RpcError, era, message};

use crate::Gateway;
use crate::client::Client;
use crate::exchange::{Exchange, Reply};
use crate::held::Held;

pub(crate) struct Running {
    number: u64,
    task: AbortHandle,
    cancel_reason: Arc<OnceLock<String>>,
}

/// A request that is owed an answer, and gets one even if its task panics.
struct Request {
    client: Arc<Client>,
    outbox: Outbox,
    id: String,
    number: u64,
    cancel_reason: Arc<OnceLock<String>>,
}

impl Drop for Request {
    fn drop(&mut self) {
        let running = &mut self.client.state().running;
        // The client may have used the id again already.
        if running.get(&self.id).is_some_and(|current| current.number == self.number) {
            running.remove(&self.id);
        }
        if std::thread::panicking() {
            let error = RpcError::new(RpcError::INTERNAL, "internal error in toolscout");
            self.outbox.send(message::error(Raw::trusted(&self.id), &error));
        }
    }
}

/// The answer to a message that could not be read, with its id if `outline` shows one.
pub(crate) fn refusal(outline: &Outline, error: &RpcError) -> String {
    let id =
        outline.members().and_then(|members| members.get("id")).filter(|&id| message::is_id(id));
    message::error(id.unwrap_or(message::NO_ID), error)
}

impl Gateway {
    pub(crate) fn too_large(&self) -> RpcError {
        let limit = self.engine.config().settings.limits.message_bytes;
        RpcError::new(
            RpcError::INVALID_REQUEST,
            &format!("the message is larger than {limit} bytes (limits.messageBytes)"),
        )
    }

    /// The message in `bytes`, or the answer that refuses it.
    pub(crate) fn parse<'a>(&self, bytes: &'a [u8]) -> Result<Message<'a>, String> {
        let limit = self.engine.config().settings.limits.nesting;
        match str::from_utf8(bytes) {
            Ok(text) if nests_deeper_than(text, limit) => Err(RpcError::new(
                RpcError::INVALID_REQUEST,
                &format!("the message nests deeper than {limit} levels (limits.nesting)"),
            )),
            Ok(text) => Message::parse(text),
            Err(error) => Err(RpcError::new(RpcError::PARSE, &error.to_string())),
        }
        .map_err(|error| refusal(&Outline::of(bytes), &error))
    }

    /// All that answers `message` goes to `outbox`.
    pub(crate) fn dispatch(
        self: &Arc<Self>,
        client: &Arc<Client>,
        message: Message<'_>,
        outbox: &Outbox,
    ) {
        match message {
            // This changes what later messages mean, so it cannot wait for a task's turn.
            Message::Request { id, method, params } if method == "initialize" => {
                outbox.send(message::response(id, &self.initialize(client, params)));
            }
            Message::Request { id, method, params } => {
                self.start(client, id, method.into_owned(), params.to_string(), outbox)
            }
            Message::Notification { method, params } if method == era::CANCELLED => {
                let params = params.as_object().unwrap_or_default();
                let reason = params.get("reason").filter(|reason| reason.is_string());
                params.get("requestId").inspect(|id| client.cancel(id.text(), reason));
            }
            Message::Notification { method, params } if method == era::ROOTS_CHANGED => {
                let running =
                    self.engine.pool().servers().iter().filter_map(|server| server.connection());
                running
                    .filter(|it| it.era() == Some(Era::Legacy))
                    .for_each(|it| it.notify(&method, params.text()));
            }
            Message::Notification { .. } => {}
            Message::Response { id, outcome } => {
                let question =
                    message::own_id(id).and_then(|id| client.state().questions.remove(&id));
                question.map(|answer| answer.send(outcome.map(|result| result.to_string())));
            }
        }
    }

    fn start(
        self: &Arc<Self>,
        client: &Arc<Client>,
        id: Raw<'_>,
        method: String,
        params: String,
        outbox: &Outbox,
    ) {
        let (gateway, cancel_reason) = (self.clone(), Arc::<OnceLock<_>>::default());
        let number = {
            let mut state = client.state();
            state.last_number += 1;
            state.last_number
        };
        let request = Request {
            client: client.clone(),
            outbox: outbox.clone(),
            id: id.to_string(),
            number,
            cancel_reason: cancel_reason.clone(),
        };
        let task = self.requests.spawn(async move {
            let outcome = gateway.answer(&request, method, params).await;
            request.outbox.send(message::into_response(Raw::trusted(&request.id), outcome));
        });
        let mut state = client.state();
        if !task.is_finished() {
            state.running.insert(
                id.to_string(),
                Running { number, task: task.abort_handle(), cancel_reason },
            );
        }
    }

    async fn answer(
        self: Arc<Self>,
        request: &Request,
        method: String,
        text: String,
    ) -> Result<String, RpcError> {
        self.engine.follow_edits();
        let params = Raw::trusted(&text)
            .as_object()
            .ok_or_else(|| RpcError::invalid_params("params must be an object"))?;
        let meta = params.object("_meta").unwrap_or_default();
        let (era, capabilities) = request.client.era(&method, &meta)?;
        if request.client.is_only && era == Era::Modern {
            self.engine.pool().declare_client(&capabilities);
        }
        let progress_token = meta.given(era::PROGRESS_TOKEN).map(|token| token.to_string());
        let reply = Reply { outbox: request.outbox.clone(), progress_token };
        let may_have_rounds = era == Era::Modern
            && ["tools/call", "prompts/get", "resources/read"].contains(&method.as_str());
        if let Some(held) = may_have_rounds.then(|| self.resume(&method, &params, &reply)).flatten()
        {
            return self.next_round(held?).await;
        }
        let (ask, questions) = may_have_rounds.then(mpsc::unbounded_channel).unzip();
        let exchange = Arc::new(Exchange {
            client: request.client.clone(),
            era,
            capabilities,
            log_level: meta
                .str(era::LOG_LEVEL)
                .map(|level| crate::methods::log_level(&level))
                .transpose()?,
            reply: reply.into(),
            questions: ask,
            cancel_reason: request.cancel_reason.clone(),
        });
        match questions {
            None if method == era::LISTEN && era == Era::Modern => {
                Ok(self.listen(&exchange, &request.id, &params).await)
            }
            None => self.result(&exchange, &method, params).await,
            Some(questions) => {
                let asked = Arc::new((method, text));
                let (gateway, own, same) = (self.clone(), exchange.clone(), asked.clone());
                let work = async move {
                    let (method, text) = &*same;
                    gateway.result(&own, method, Object::trusted(text)).await
                };
                self.next_round(Held::new(asked, exchange, questions, Box::pin(work))).await
            }
        }
    }
}

impl Client {
    pub fn cancel(&self, id: &str, reason: Option<Raw<'_>>) {
        let running = self.state().running.remove(id);
        if let Some(running) = running {
            reason.map(|reason| running.cancel_reason.set(reason.to_string()));
            running.task.abort();
        }
    }

    /// Cancels all of its requests, and returns their ids.
    pub fn cancel_all(&self) -> Vec<String> {
        let running = std::mem::take(&mut self.state().running);
        running
            .into_iter()
            .map(|(id, running)| {
                running.task.abort();
                id
            })
            .collect()
    }
}
