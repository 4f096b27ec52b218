//! The gateway over Streamable HTTP, in both eras.

mod checks;
mod mcp;
mod reply;
mod sessions;

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use toolscout_engine::Engine;
use toolscout_http::{Guard, Token};

use self::reply::refuse;
use self::sessions::Sessions;
use crate::Gateway;

/// Under the 30 seconds after which Kubernetes and its like kill a process.
const DRAIN_TIME: Duration = Duration::from_secs(25);

/// Who may use the gateway.
pub struct Access {
    /// `None` lets anyone in.
    pub token: Option<Token>,
    /// A named caller gets its own instance of each server that is not marked `shared`.
    pub name: Option<String>,
}

struct Service {
    engine: Arc<Engine>,
    guard: Guard,
    tenants: Vec<(Access, OnceLock<Tenant>)>,
}

struct Tenant {
    gateway: Arc<Gateway>,
    sessions: Sessions,
    _announcer: AbortOnDropHandle<()>,
}

/// Serves `/mcp` and `/healthz` until `stop`, then lets the requests in flight finish.
pub async fn serve_http(
    engine: Arc<Engine>,
    listener: TcpListener,
    callers: Vec<Access>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let settings = &engine.config().settings.http;
    let guard =
        Guard { hosts: settings.allowed_hosts.clone(), origins: settings.allowed_origins.clone() };
    let tenants = callers.into_iter().map(|access| (access, OnceLock::new())).collect();
    let service = Arc::new(Service { engine, guard, tenants });
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/mcp", any(admit))
        .with_state(service.clone());

    let (close, closed) = tokio::sync::oneshot::channel::<()>();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, routes)
        .with_graceful_shutdown(async { closed.await.unwrap_or_default() });
    let mut serving = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));
    tokio::select! {
        failure = &mut serving => return failure?,
        () = stop => drop(close),
    }
    let gateways =
        service.tenants.iter().filter_map(|(_, tenant)| Some(tenant.get()?.gateway.drain()));
    let drained = async { tokio::join!(futures_util::future::join_all(gateways), serving) };
    tokio::time::timeout(DRAIN_TIME, drained).await.ok();
    Ok(())
}

async fn admit(State(service): State<Arc<Service>>, request: Request) -> Response {
    if let Some(objection) = service.guard.objection(request.headers()) {
        return refuse(StatusCode::FORBIDDEN, objection);
    }
    let presented = Token::presented_in(request.headers());
    let Some((access, tenant)) = service
        .tenants
        .iter()
        .find(|(access, _)| access.token.is_none() || access.token == presented)
    else {
        let refusal = refuse(
            StatusCode::UNAUTHORIZED,
            "send the gateway's token as Authorization: Bearer TOKEN",
        );
        return ([(header::WWW_AUTHENTICATE, r#"Bearer realm="toolscout""#)], refusal)
            .into_response();
    };
    let tenant = tenant.get_or_init(|| {
        let engine = access
            .name
            .as_ref()
            .map_or_else(|| service.engine.clone(), |name| service.engine.for_tenant(name));
        let gateway = Gateway::new(engine);
        let announcer = tokio::spawn({
            let gateway = gateway.clone();
            async move { gateway.announce_changes().await }
        });
        Tenant {
            gateway,
            sessions: Sessions::default(),
            _announcer: AbortOnDropHandle::new(announcer),
        }
    });
    tenant.handle(request).await
}
