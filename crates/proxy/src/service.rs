//! Listens, admits each request, and routes it by its path.

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::Response;
use axum::routing::get;
use tokio::net::TcpListener;
use toolscout_http::Guard;
use toolscout_llm::{Backend, Bridge, Dialect, Failure};

use crate::headers::passed_on;
use crate::relay::{failed, relayed};
use crate::respond::Asked;
use crate::{Keys, TOKEN_PATH};

pub struct Proxy {
    pub bridge: Bridge,
    pub backend: Backend,
    pub keys: Keys,
}

/// What a path asks for.
struct Route {
    token: Option<String>,
    /// Without the token, and with `/v1` if it is one of ours.
    path: String,
    reply: Option<Dialect>,
    count: Option<Dialect>,
}

impl Route {
    fn of(path: &str) -> Self {
        let split = path
            .strip_prefix(TOKEN_PATH)
            .map(|rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        let path = split.map_or(path, |(_, path)| path);
        // Clients are given base URLs with and without `/v1`, and some add their own.
        let versioned = format!("/v1{}", path.trim_start_matches("/v1").trim_end_matches('/'));
        let reply = Dialect::ALL.into_iter().find(|dialect| dialect.path() == versioned);
        let count =
            Dialect::ALL.into_iter().find(|dialect| dialect.count_path() == Some(&versioned));
        let is_ours = reply.or(count).is_some() || versioned == "/v1/models";
        Self {
            token: split.map(|(token, _)| token.to_owned()),
            path: if is_ours { versioned } else { path.to_owned() },
            reply,
            count,
        }
    }
}

impl Proxy {
    /// Serves until `stop`, then lets the requests in flight finish.
    pub async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        let routes = Router::new()
            .route("/healthz", get("ok\n"))
            .fallback(handle)
            .with_state(Arc::new(self));
        toolscout_http::serve(listener, routes, stop, async {}).await
    }

    pub(crate) fn message_bytes(&self) -> usize {
        self.bridge.settings().limits.message_bytes
    }

    async fn route(
        self: Arc<Self>,
        request: Request,
        route: Route,
        dialect: Dialect,
    ) -> Result<Response, Failure> {
        let settings = &self.bridge.settings().http;
        let guard = Guard { hosts: &settings.allowed_hosts, origins: &settings.allowed_origins };
        if let Some(objection) = guard.objection(request.headers()) {
            return Err(Failure::new(StatusCode::FORBIDDEN, objection));
        }
        let (head, body) = request.into_parts();
        let mut headers = passed_on(&head.headers);
        let caller =
            self.keys.admit(&mut headers, route.token.as_deref(), &self.backend, dialect)?;
        let is_encoded =
            headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity");
        let link = self.backend.link(&route.path, head.uri.query(), headers)?;

        let limit = self.message_bytes();
        let too_large = || {
            Failure::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!(
                    "The body is cut short, or larger than {limit} bytes (limits.messageBytes)."
                ),
            )
        };
        if axum::body::HttpBody::size_hint(&body).lower() > limit as u64 {
            return Err(too_large());
        }
        let body = axum::body::to_bytes(body, limit).await.map_err(|_| too_large())?;
        let asked = Asked { dialect, link, caller, body };
        match (head.method == Method::POST, route.reply.or(route.count)) {
            (true, Some(_)) if is_encoded => Err(Failure::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "toolscout cannot read a compressed request: send it without Content-Encoding.",
            )),
            (true, Some(_)) if route.reply.is_some() => Ok(self.reply(asked).await),
            (true, Some(_)) => self.count(&asked).await,
            _ => Ok(relayed(asked.link.send(head.method, asked.body).await?, None, limit)),
        }
    }
}

async fn handle(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    let route = Route::of(request.uri().path());
    let by_header = if request.headers().contains_key("anthropic-version") {
        Dialect::Messages
    } else {
        Dialect::Chat
    };
    let dialect = route.reply.or(route.count).unwrap_or(by_header);
    proxy.route(request, route, dialect).await.unwrap_or_else(|failure| failed(dialect, failure))
}
