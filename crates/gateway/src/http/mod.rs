//! The gateway over Streamable HTTP, in both eras.

mod checks;
mod mcp;
mod reply;
mod sessions;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use toolscout_engine::Engine;
use toolscout_http::{Guard, Token};

use self::reply::refuse;
use self::sessions::Sessions;
use crate::Gateway;

/// Who may use the gateway, besides the callers that the config names.
#[derive(Clone, Copy)]
pub enum Access {
    Anyone,
    Bearer(Token),
    NamedOnly,
}

struct Service {
    engine: Arc<Engine>,
    access: Access,
    /// By name. A named caller gets its own instance of each server that is not marked `shared`.
    tenants: Mutex<HashMap<Option<String>, Arc<Tenant>>>,
}

struct Tenant {
    gateway: Arc<Gateway>,
    sessions: Sessions,
    _watcher: AbortOnDropHandle<()>,
}

/// Serves `/mcp` and `/healthz` until `stop`, then lets the requests in flight finish.
pub async fn serve_http(
    engine: Arc<Engine>,
    listener: TcpListener,
    access: Access,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let service = Arc::new(Service { engine, access, tenants: Mutex::default() });
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/mcp", any(admit))
        .with_state(service.clone());

    let drain = async {
        let tenants: Vec<_> = service
            .tenants
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .values()
            .cloned()
            .collect();
        futures_util::future::join_all(tenants.iter().map(|tenant| tenant.gateway.drain())).await;
    };
    toolscout_http::serve(listener, routes, stop, drain).await
}

async fn admit(State(service): State<Arc<Service>>, request: Request) -> Response {
    service.engine.follow_edits();
    let settings = &service.engine.config().settings.http;
    let guard = Guard { hosts: &settings.allowed_hosts, origins: &settings.allowed_origins };
    if let Some(objection) = guard.objection(request.headers()) {
        return refuse(StatusCode::FORBIDDEN, objection);
    }
    let presented = Token::presented_in(request.headers());
    let named = settings.tokens.iter().find(|(_, secret)| {
        secret.as_ref().is_ok_and(|secret| Some(Token::new(secret)) == presented)
    });
    let name = match (named, service.access) {
        (Some((name, _)), _) => Some(name.clone()),
        (None, Access::Anyone) => None,
        (None, Access::Bearer(token)) if Some(token) == presented => None,
        _ => {
            let refusal = refuse(
                StatusCode::UNAUTHORIZED,
                "send the gateway's token as Authorization: Bearer TOKEN",
            );
            return ([(header::WWW_AUTHENTICATE, r#"Bearer realm="toolscout""#)], refusal)
                .into_response();
        }
    };
    service.tenant(name).handle(request).await
}

impl Service {
    fn tenant(&self, name: Option<String>) -> Arc<Tenant> {
        let mut tenants = self.tenants.lock().unwrap_or_else(PoisonError::into_inner);
        let tenant = tenants.entry(name).or_insert_with_key(|name| {
            let gateway = Gateway::new(
                name.as_ref()
                    .map_or_else(|| self.engine.clone(), |name| self.engine.for_tenant(name)),
            );
            let own = gateway.clone();
            let watcher =
                AbortOnDropHandle::new(tokio::spawn(async move { own.keep_watch().await }));
            Arc::new(Tenant { gateway, sessions: Sessions::default(), _watcher: watcher })
        });
        tenant.clone()
    }
}
