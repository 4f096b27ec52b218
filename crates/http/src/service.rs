use std::io;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

/// Under the 30 seconds after which Kubernetes and its like kill a process.
const DRAIN_TIME: Duration = Duration::from_secs(25);

/// Serves `routes` until `stop`, then waits a while for `drain` and the requests in flight.
pub async fn serve(
    listener: TcpListener,
    routes: Router,
    stop: impl Future<Output = ()>,
    drain: impl Future<Output = ()>,
) -> io::Result<()> {
    let (close, closed) = tokio::sync::oneshot::channel::<()>();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, routes)
        .with_graceful_shutdown(async { closed.await.unwrap_or_default() });
    let mut serving = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));
    tokio::select! {
        failure = &mut serving => return failure?,
        () = stop => drop(close),
    }
    tokio::time::timeout(DRAIN_TIME, async { tokio::join!(drain, serving) }).await.ok();
    Ok(())
}
