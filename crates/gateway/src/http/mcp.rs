//! `/mcp`, for a caller that has been let in.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use toolscout_json::Raw;
use toolscout_mcp::{Message, Outbox, RpcError, era, headers, message};

use super::Tenant;
use super::checks::header;
use super::reply::{answer, events, json, refuse};
use crate::client::{Client, unsupported};

/// A modern client cancels a request by hanging up.
struct CancelOnDrop(Arc<Client>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel_all();
    }
}

impl Tenant {
    pub async fn handle(&self, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        let session = header(&parts.headers, headers::SESSION);
        match (parts.method, session.map(|id| (id, self.sessions.get(id)))) {
            (Method::POST, session) => {
                // A page can post any other type without the browser asking us first.
                if !header(&parts.headers, "content-type")
                    .is_some_and(|kind| kind.to_lowercase().starts_with("application/json"))
                {
                    return refuse(
                        StatusCode::UNSUPPORTED_MEDIA_TYPE,
                        "Content-Type must be application/json",
                    );
                }
                let limit = self.gateway.engine.config().settings.limits.message_bytes;
                let Ok(bytes) = axum::body::to_bytes(body, limit).await else {
                    return json(
                        StatusCode::PAYLOAD_TOO_LARGE,
                        message::error(message::NO_ID, &self.gateway.too_large()),
                    );
                };
                match self.gateway.parse(&bytes) {
                    Ok(message) => {
                        self.post(&parts.headers, session.map(|(_, client)| client), message).await
                    }
                    Err(refusal) => json(StatusCode::BAD_REQUEST, refusal),
                }
            }
            (Method::GET, Some((_, Some(client)))) => self.open_stream(&client),
            (Method::DELETE, Some((id, Some(_)))) => {
                self.sessions.end(id);
                StatusCode::OK.into_response()
            }
            (Method::GET | Method::DELETE, Some((_, None))) => unknown_session(),
            _ => (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response(),
        }
    }

    /// `session` is `Some(None)` if the request names one that we do not have.
    async fn post(
        &self,
        sent: &HeaderMap,
        session: Option<Option<Arc<Client>>>,
        message: Message<'_>,
    ) -> Response {
        let version = header(sent, headers::VERSION);
        let is_legacy_version =
            version.is_none_or(|version| era::LEGACY_VERSIONS.contains(&version));
        let (outbox, outgoing) = Outbox::new();
        let Message::Request { id, method, params } = &message else {
            return match session {
                Some(None) if is_legacy_version => unknown_session(),
                session => {
                    session
                        .flatten()
                        .inspect(|client| self.gateway.dispatch(client, message, &outbox));
                    StatusCode::ACCEPTED.into_response()
                }
            };
        };
        let (id, members) = (*id, params.as_object().unwrap_or_default());
        let in_body = members.object("_meta").and_then(|meta| meta.str(era::PROTOCOL_VERSION));
        let is_modern = version == Some(era::MODERN_VERSION)
            || in_body.is_some_and(|it| !era::LEGACY_VERSIONS.contains(&&*it));
        let client = match session {
            _ if is_modern => {
                let client = Client::new(None);
                if let Err(error) = self.gateway.check_modern(&client, sent, method, &members) {
                    return bad_request(id, &error);
                } else if method == "initialize" {
                    return json(
                        StatusCode::NOT_FOUND,
                        message::error(id, &RpcError::method_not_found(method)),
                    );
                }
                self.gateway.has_sessionless_clients.store(true, Ordering::Relaxed);
                client
            }
            _ if method == "initialize" => Client::new(None),
            _ if !is_legacy_version => {
                return bad_request(id, &unsupported(version.unwrap_or_default()));
            }
            Some(Some(client)) => client,
            Some(None) => return unknown_session(),
            None => {
                let why = "send initialize and then its Mcp-Session-Id, or speak MCP 2026-07-28";
                return bad_request(id, &RpcError::invalid_params(why));
            }
        };
        let opens_session = method == "initialize";
        self.gateway.dispatch(&client, message, &outbox);
        // From here on the stream ends when the request's task does.
        drop(outbox);
        let response =
            answer(id, outgoing, is_modern, is_modern.then(|| CancelOnDrop(client.clone()))).await;
        match (opens_session && client.session.get().is_some()).then(|| self.sessions.add(client)) {
            Some(Ok(session)) => ([(headers::SESSION, session)], response).into_response(),
            Some(Err(error)) => refuse(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
            None => response,
        }
    }

    /// A legacy client's stream for what belongs to no request. A new one ends the last.
    fn open_stream(&self, client: &Client) -> Response {
        let (outbox, outgoing) = Outbox::new();
        client.state().standing.replace(outbox).inspect(Outbox::close);
        let messages = stream::unfold(outgoing, |mut outgoing| async {
            Some((outgoing.next().await?, outgoing))
        });
        events(messages.take_until(self.gateway.closing.clone().cancelled_owned()))
    }
}

fn bad_request(id: Raw<'_>, error: &RpcError) -> Response {
    json(StatusCode::BAD_REQUEST, message::error(id, error))
}

fn unknown_session() -> Response {
    refuse(StatusCode::NOT_FOUND, "unknown session; send initialize again")
}
