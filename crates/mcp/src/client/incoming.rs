//! What a server sends: answers, notifications, and requests for the client behind us.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolscout_json::{Object, Outline, Raw};

use super::connection::CANCELLING_TIME;
use super::{Caller, Connection, Purpose, RequestError};
use crate::message::own_id;
use crate::{Message, RpcError, era, message};

/// No client could answer more than this many at once.
const MAX_QUESTIONS: usize = 256;

const ASKING_TIME: std::time::Duration = std::time::Duration::from_millis(250);

impl Connection {
    /// Handles one message from the server, which came in reply to the request `origin` if the
    /// transport can tell. Returns `false` if it was no message.
    pub fn receive(self: &Arc<Self>, text: &str, origin: Option<u64>) -> bool {
        match Message::parse(text) {
            Ok(Message::Response { id, outcome }) => {
                let outcome = match outcome {
                    Ok(result) if result.is_object() => {
                        let room = result.text().len() + message::ENVELOPE_BYTES;
                        Ok(String::with_capacity(room) + result.text())
                    }
                    Ok(_) => Err(RequestError::Unreadable("the result is no object".into())),
                    Err(error) => Err(RequestError::Rpc(error)),
                };
                if let Some(id) = own_id(id).or(origin.filter(|_| outcome.is_err())) {
                    self.settle(id, outcome);
                }
            }
            Ok(Message::Notification { method, params }) => {
                self.notified(&method, &params.as_object().unwrap_or_default(), origin);
            }
            Ok(Message::Request { .. }) if self.wire.is_congested() => {}
            Ok(Message::Request { id, method, params }) => self.asked(id, &method, params, origin),
            Err(error) => {
                return self.receive_unreadable(&Outline::of(text.as_bytes()), &error.message());
            }
        }
        true
    }

    /// Fails the request that an unreadable line answers, or it would wait for ever. Returns
    /// `false` if the line answers none.
    pub fn receive_unreadable(&self, outline: &Outline, why: &str) -> bool {
        let members = outline.members().unwrap_or_default();
        let is_response = members.get("jsonrpc").is_some() && members.get("method").is_none();
        let id = members.get("id").filter(|_| is_response).and_then(own_id);
        id.map(|id| self.settle(id, Err(RequestError::Unreadable(why.to_owned())))).is_some()
    }

    fn caller_of(&self, id: u64) -> Option<Arc<dyn Caller>> {
        self.requests().waiting.get(&id)?.caller.clone()
    }

    fn cause(&self, origin: Option<u64>) -> Option<Arc<dyn Caller>> {
        let has_no_rival = |caller: &Arc<dyn Caller>| {
            let abandoned = &self.requests().abandoned;
            abandoned.iter().all(|(&client, time)| {
                client == caller.client() || time.elapsed() >= CANCELLING_TIME
            })
        };
        origin
            .and_then(|id| self.caller_of(id))
            .or_else(|| self.owner.sole_caller().filter(has_no_rival))
    }

    fn notified(&self, method: &str, params: &Object<'_>, origin: Option<u64>) {
        let caller = match method {
            era::PROGRESS => {
                params.get(era::PROGRESS_TOKEN).and_then(own_id).and_then(|id| self.caller_of(id))
            }
            era::LOG_MESSAGE | "notifications/elicitation/complete" => self.cause(origin),
            era::CANCELLED => {
                let id = params.get("requestId").map(Raw::text).unwrap_or_default();
                return self
                    .questions
                    .send_modify(|open| drop(open.remove(id).inspect(|task| task.abort())));
            }
            "notifications/subscriptions/acknowledged" => return self.acknowledged(params),
            _ => return self.owner.notified(method, params),
        };
        caller.inspect(|caller| caller.notify(method, params));
    }

    fn acknowledged(&self, params: &Object<'_>) {
        let id = params.object("_meta").and_then(|meta| own_id(meta.get(era::SUBSCRIPTION_ID)?));
        let grant = id.and_then(|id| self.requests().waiting.get_mut(&id)?.grant.take());
        let filter = params.given("notifications").unwrap_or(Raw::EMPTY_OBJECT);
        grant.map(|grant| grant.send(filter.to_string()));
    }

    fn asked(self: &Arc<Self>, id: Raw<'_>, method: &str, params: Raw<'_>, origin: Option<u64>) {
        let refuse = |error| self.send(message::error(id, &error), Purpose::Other);
        if method == "ping" {
            return self.send(message::result(id, "{}"), Purpose::Other);
        } else if era::capability_for(method).is_none() {
            return refuse(RpcError::method_not_found(method));
        }
        let Some(caller) =
            self.cause(origin).filter(|_| self.questions.borrow().len() < MAX_QUESTIONS)
        else {
            self.lacks_roots.fetch_or(method == "roots/list", Ordering::Relaxed);
            return refuse(RpcError::new(
                RpcError::INTERNAL,
                "toolscout cannot tie this request to a single client",
            ));
        };
        let (connection, own_id, answer) =
            (self.clone(), id.to_string(), caller.ask(method, params.text()));
        let reply = async move {
            let id = Raw::trusted(&own_id);
            connection.send(message::response(id, &answer.await), Purpose::Other);
            connection.questions.send_modify(|open| drop(open.remove(&own_id)));
        };
        self.questions.send_modify(|open| {
            drop(open.insert(id.to_string(), tokio::spawn(reply).abort_handle()))
        });
    }

    /// Has a server ask again for the roots that it went without, if `caller` has any.
    pub async fn offer_roots(self: &Arc<Self>, caller: &dyn Caller) -> bool {
        let has_roots =
            || Object::parse(caller.capabilities()).is_ok_and(|all| all.given("roots").is_some());
        let is_due = self.lacks_roots.load(Ordering::Relaxed)
            && has_roots()
            && self.lacks_roots.swap(false, Ordering::Relaxed);
        if is_due {
            let mut questions = self.questions.subscribe();
            self.notify(era::ROOTS_CHANGED, "{}");
            tokio::time::timeout(ASKING_TIME, questions.changed()).await.ok();
        }
        is_due
    }

    /// Waits until the client has answered all that the server has asked. Returns whether it had to.
    pub async fn questions_answered(&self) -> bool {
        let were_open = !self.questions.borrow().is_empty();
        self.questions.subscribe().wait_for(|open| open.is_empty()).await.ok();
        were_open
    }
}
