//! A legacy server asks its client in the middle of a call; a modern client must be answered first.
//! So the call is held open here, and goes on when the client comes back with its answers.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::task::AbortOnDropHandle;
use toolscout_json::{Object, ObjectWriter};
use toolscout_mcp::{RpcError, era};

use crate::Gateway;
use crate::exchange::{Exchange, Question, Reply};

/// Tells our `requestState` from a modern server's, which passes through.
const STATE_PREFIX: &str = "toolscout-held-";

/// A held call counts as in flight, and so keeps other clients from being asked by its server.
const HOLD_TIME: Duration = Duration::from_secs(10 * 60);
const MAX_HELD: usize = 1000;

pub(crate) struct Held {
    /// The method and params that began it. A retry must have the same subject.
    request: Arc<(String, String)>,
    exchange: Arc<Exchange>,
    work: BoxFuture<'static, Result<String, RpcError>>,
    questions: UnboundedReceiver<Question>,
    open: BTreeMap<String, Question>,
    asked: usize,
}

pub(crate) type HeldCalls = HashMap<String, (Held, AbortOnDropHandle<()>)>;

fn subject(method: &str, params: &Object<'_>) -> String {
    let name = toolscout_mcp::headers::name_of(method, params).unwrap_or_default();
    format!(
        "{method} {name} {}",
        blake3::hash(
            params.get("arguments").map(|all| all.compact()).unwrap_or_default().as_bytes()
        )
    )
}

impl Held {
    pub fn new(
        request: Arc<(String, String)>,
        exchange: Arc<Exchange>,
        questions: UnboundedReceiver<Question>,
        work: BoxFuture<'static, Result<String, RpcError>>,
    ) -> Self {
        Self { request, exchange, work, questions, open: BTreeMap::new(), asked: 0 }
    }
}

impl Gateway {
    fn held(&self) -> MutexGuard<'_, HeldCalls> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The call that a retry goes on with, given its answers. `None` if this is no retry of ours.
    pub(crate) fn resume(
        &self,
        method: &str,
        params: &Object<'_>,
        reply: &Reply,
    ) -> Option<Result<Held, RpcError>> {
        let state = params.str("requestState").filter(|state| state.starts_with(STATE_PREFIX))?;
        let mut all = self.held();
        let is_its_call = all.get(&*state).is_some_and(|(held, _)| {
            let (first_method, first) = &*held.request;
            subject(first_method, &Object::parse(first).unwrap_or_default())
                == subject(method, params)
        });
        let Some((mut held, _)) = is_its_call.then(|| all.remove(&*state)).flatten() else {
            let why = "this requestState has expired, has been used, or belongs to another request or gateway";
            return Some(Err(RpcError::invalid_params(why)));
        };
        *held.exchange.reply() = reply.clone();
        for (key, answer) in params.object("inputResponses").unwrap_or_default().iter() {
            held.open.remove(key).map(|question| question.answer.send(Ok(answer.to_string())));
        }
        Some(Ok(held))
    }

    /// The call's result, or the questions that stand in its way.
    pub(crate) async fn next_round(self: &Arc<Self>, mut held: Held) -> Result<String, RpcError> {
        held.open.retain(|_, question| !question.answer.is_closed());
        let mut first = None;
        if held.open.is_empty() {
            tokio::select! {
                biased;
                outcome = &mut held.work => return outcome,
                Some(question) = held.questions.recv() => first = Some(question),
            }
        }
        while let Some(question) = first.take().or_else(|| held.questions.try_recv().ok()) {
            held.asked += 1;
            held.open.insert(format!("request{}", held.asked), question);
        }
        let requests = held
            .open
            .iter()
            .fold(ObjectWriter::new(), |all, (key, question)| all.raw(key, &question.request));
        let state = self.hold(held)?;
        let result = ObjectWriter::new()
            .string("resultType", era::INPUT_REQUIRED)
            .raw("inputRequests", requests.finish());
        Ok(result.string("requestState", &state).finish())
    }

    fn hold(self: &Arc<Self>, mut held: Held) -> Result<String, RpcError> {
        let failed = |why: &dyn ToString| RpcError::new(RpcError::INTERNAL, &why.to_string());
        if self.held().len() >= MAX_HELD {
            return Err(failed(&format!("{MAX_HELD} calls are waiting for answers already")));
        }
        let state = STATE_PREFIX.to_owned()
            + &toolscout_http::unguessable().map_err(|error| failed(&error))?;
        // Nothing goes to a request that has been answered.
        *held.exchange.reply() =
            Reply { outbox: toolscout_mcp::Outbox::new().0, progress_token: None };
        let work = AbortOnDropHandle::new(tokio::spawn(held.work));
        held.work = Box::pin(async move { work.await.unwrap_or_else(|error| Err(failed(&error))) });
        let (gateway, key) = (Arc::downgrade(self), state.clone());
        let expiry = tokio::spawn(async move {
            tokio::time::sleep(HOLD_TIME).await;
            gateway.upgrade().map(|gateway| gateway.held().remove(&key));
        });
        self.held().insert(state.clone(), (held, AbortOnDropHandle::new(expiry)));
        Ok(state)
    }
}
