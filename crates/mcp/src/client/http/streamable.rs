//! Streamable HTTP: a POST for each message, answered by JSON or by a stream of events.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use reqwest::{RequestBuilder, Response, StatusCode, header};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::sleep;
use toolscout_json::Object;

use super::endpoint::{EVENT_STREAM, is_event_stream, post, status_error};
use super::{Line, backoff};
use crate::client::{Outbound, Purpose};
use crate::{Era, Message, RequestError, RpcError, era, headers};

/// How often in a row a broken stream is picked up again with nothing new on it.
const MAX_RESUMES: u32 = 5;

/// A listener that lasted this long had not failed, so its backoff starts over.
const STEADY_TIME: Duration = Duration::from_secs(15);

pub(super) async fn run(line: Arc<Line>, mut outbound: UnboundedReceiver<Option<Outbound>>) {
    let (mut streams, mut notes) = (JoinSet::new(), JoinSet::new());
    let mut by_request = HashMap::<u64, AbortHandle>::new();
    while let Some(Some(message)) = outbound.recv().await {
        while let Some(ended) = streams.try_join_next() {
            ended.map(|id| by_request.remove(&id)).ok();
        }
        while notes.try_join_next().is_some() {}
        let own = line.clone();
        match message.purpose {
            Purpose::Request(id) | Purpose::Listen(id) => {
                by_request.insert(
                    id,
                    streams.spawn(async move {
                        own.request(id, &message).await;
                        id
                    }),
                );
            }
            Purpose::Initialized => {
                line.post(&message).await.ok();
                streams.spawn(async move {
                    own.listen().await;
                    0
                });
            }
            purpose => {
                if let Purpose::Cancel(id) = purpose {
                    by_request.remove(&id).inspect(AbortHandle::abort);
                }
                // In the modern era, closing a request's stream is what cancels it.
                if line.connection.era() != Some(Era::Modern) {
                    notes.spawn(async move { own.post(&message).await.is_ok() });
                }
            }
        }
    }
    drop(streams);
    while notes.join_next().await.is_some() {}
    if line.session.get().is_some() && !line.ended.is_cancelled() {
        line.endpoint
            .send(|client| line.in_session(client.delete(line.endpoint.url.clone())))
            .await
            .ok();
    }
}

/// The protocol says 404, but many servers say 400.
fn says_session_is_unknown(status: StatusCode, body: &str) -> bool {
    // These come from a method's handler, which may have run.
    let is_from_handler = || match Message::parse(body) {
        Ok(Message::Response { id, outcome: Err(error) }) if !id.is_null() => matches!(
            error.code(),
            Some(
                RpcError::METHOD_NOT_FOUND
                    | RpcError::INVALID_PARAMS
                    | RpcError::INTERNAL
                    | RpcError::RESOURCE_NOT_FOUND
            )
        ),
        _ => false,
    };
    match status {
        StatusCode::NOT_FOUND => !is_from_handler(),
        StatusCode::BAD_REQUEST => body.to_lowercase().contains("session") && !is_from_handler(),
        _ => false,
    }
}

/// How far a stream has been read.
#[derive(Default)]
struct Position {
    last_event: Option<String>,
    retry: Option<Duration>,
    failures: u32,
}

impl Line {
    fn in_session(&self, mut request: RequestBuilder) -> RequestBuilder {
        if let Some((Era::Legacy, version)) = self.connection.protocol.get() {
            request = request.header(headers::VERSION, version);
        }
        self.session
            .get()
            .into_iter()
            .fold(request, |request, id| request.header(headers::SESSION, id))
    }

    async fn post(&self, message: &Outbound) -> Result<Response, RequestError> {
        let request = |client: &_| {
            let request = self.in_session(post(client, &self.endpoint.url, &message.text));
            message
                .headers
                .iter()
                .fold(request, |request, (name, value)| request.header(name, value))
        };
        self.endpoint.send(request).await
    }

    async fn get(&self, position: &Position) -> Result<Response, RequestError> {
        let request = |client: &reqwest::Client| {
            let request = self
                .in_session(client.get(self.endpoint.url.clone()))
                .header(header::ACCEPT, EVENT_STREAM);
            position
                .last_event
                .iter()
                .fold(request, |request, id| request.header("last-event-id", id))
        };
        self.endpoint.send(request).await
    }

    async fn request(&self, id: u64, message: &Outbound) {
        let mut failures = 0;
        let error = loop {
            let started = Instant::now();
            let error = self.exchange(id, message, failures > 0).await.err();
            let error = error.unwrap_or_else(|| {
                RequestError::Closed("it ended its reply without an answer".into())
            });
            let is_broken = matches!(
                error,
                RequestError::Closed(_) | RequestError::Refused(_) | RequestError::Status(500.., _)
            );
            if message.purpose != Purpose::Listen(id)
                || !is_broken
                || !self.connection.is_waiting(id)
            {
                break error;
            }
            if started.elapsed() > STEADY_TIME {
                failures = 0;
            }
            sleep(backoff(failures)).await;
            failures += 1;
        };
        if matches!(error, RequestError::SessionExpired) {
            self.expire();
        }
        self.connection.settle(id, Err(error));
    }

    async fn exchange(
        &self,
        id: u64,
        message: &Outbound,
        is_renewal: bool,
    ) -> Result<(), RequestError> {
        let (had_session, response) = (self.session.get().is_some(), self.post(message).await?);
        let session = response.headers().get(headers::SESSION).and_then(|id| id.to_str().ok());
        // Only `initialize` opens a session. Some servers mint one for the probe that they refuse.
        if let Some(session) =
            session.filter(|_| message.headers.is_empty() && response.status().is_success())
        {
            self.session.get_or_init(|| session.to_owned());
        }
        if is_event_stream(&response) {
            // The lists may have changed while nobody listened.
            if is_renewal {
                self.connection.owner.notified(era::TOOLS_CHANGED, &Object::default());
            }
            return self.read_reply(id, response).await;
        }
        let (status, body) = (response.status(), self.endpoint.body(response).await?);
        if had_session && says_session_is_unknown(status, &body) {
            return Err(RequestError::SessionExpired);
        }
        match self.connection.receive(body.trim_start_matches('\u{feff}'), Some(id)) {
            _ if !status.is_success() => Err(status_error(status, &body)),
            true => Ok(()),
            false => Err(RequestError::Unreadable("it is no MCP message; check the URL".into())),
        }
    }

    /// A legacy server may end the stream early, for us to pick up where it left off.
    async fn read_reply(&self, id: u64, response: Response) -> Result<(), RequestError> {
        let mut position = Position::default();
        let mut outcome = self.read(response, Some(id), &mut position).await;
        let is_resumable =
            |position: &Position| position.last_event.is_some() && position.failures < MAX_RESUMES;
        while self.connection.is_waiting(id)
            && is_resumable(&position)
            && self.connection.era() != Some(Era::Modern)
        {
            sleep(position.retry.unwrap_or(backoff(position.failures))).await;
            position.failures += 1;
            match self.get(&position).await {
                Ok(response) if is_event_stream(&response) => {
                    outcome = self.read(response, Some(id), &mut position).await
                }
                Ok(response) if response.status().is_client_error() => break,
                _ => {}
            }
        }
        outcome
    }

    async fn read(
        &self,
        response: Response,
        origin: Option<u64>,
        position: &mut Position,
    ) -> Result<(), RequestError> {
        let mut events = toolscout_http::events(response, self.endpoint.message_bytes);
        while let Some(event) = events.next().await {
            let event = event.map_err(RequestError::Closed)?;
            if let Some(id) = event.id.filter(|id| Some(id) != position.last_event.as_ref()) {
                (position.last_event, position.failures) = (Some(id), 0);
            }
            position.retry = event.retry.map(Duration::from_millis).or(position.retry);
            event
                .data
                .filter(|data| !data.is_empty())
                .map(|data| self.connection.receive(&data, origin));
            if origin.is_some_and(|id| !self.connection.is_waiting(id)) {
                break;
            }
        }
        Ok(())
    }

    /// A legacy server's stream for what it says unasked, if it offers one.
    async fn listen(&self) {
        let (mut position, mut has_worked) = (Position::default(), false);
        loop {
            match self.get(&position).await {
                Ok(response) if is_event_stream(&response) => {
                    if std::mem::replace(&mut has_worked, true) && position.failures > 1 {
                        self.connection.owner.notified(era::TOOLS_CHANGED, &Object::default());
                    }
                    self.read(response, None, &mut position).await.ok();
                    position.failures = 0;
                }
                Ok(response) if has_worked && [400, 404].contains(&response.status().as_u16()) => {
                    return self.expire();
                }
                Ok(response) if !response.status().is_server_error() && !has_worked => return,
                _ => {}
            }
            sleep(position.retry.unwrap_or_default().max(backoff(position.failures))).await;
            position.failures += 1;
        }
    }
}
