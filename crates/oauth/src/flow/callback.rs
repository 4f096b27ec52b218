//! The loopback address that the browser is sent back to.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::Answer;
use crate::Error;

const PATH: &str = "/callback";

/// How long the browser's page has to go out. Browsers also hold connections that they never use.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) struct Callback {
    pub url: String,
    answers: mpsc::Receiver<Answer>,
    /// Dropping it stops the servers.
    open: watch::Sender<()>,
    servers: JoinSet<()>,
}

impl Callback {
    /// Port 0 picks a free one.
    pub async fn listen(port: u16) -> Result<Self, Error> {
        let failed = |reason| Error::Listen { port, reason };
        let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let port = v4.local_addr().map_err(failed)?.port();
        // `localhost` may mean either. IPv6 may be off, but no one else may be listening there.
        let v6 = match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
            Err(reason) if reason.kind() == ErrorKind::AddrInUse => {
                return Err(Error::Listen { port, reason });
            }
            other => other.ok(),
        };

        let (sender, answers) = mpsc::channel(1);
        let router = Router::new().route(PATH, get(receive)).with_state(sender);
        let (open, mut servers) = (watch::Sender::new(()), JoinSet::new());
        for listener in std::iter::once(v4).chain(v6) {
            let mut open = open.subscribe();
            let closed = async move { open.changed().await.unwrap_or(()) };
            let server = axum::serve(listener, router.clone()).with_graceful_shutdown(closed);
            servers.spawn(async { server.await.unwrap_or(()) });
        }
        Ok(Self { url: format!("http://localhost:{port}{PATH}"), answers, open, servers })
    }

    pub async fn answer(&mut self) -> Answer {
        match self.answers.recv().await {
            Some(answer) => answer,
            None => std::future::pending().await,
        }
    }

    pub async fn close(self) {
        drop(self.open);
        tokio::time::timeout(CLOSE_TIMEOUT, self.servers.join_all()).await.ok();
    }
}

async fn receive(
    State(answers): State<mpsc::Sender<Answer>>,
    uri: Uri,
) -> (StatusCode, &'static str) {
    let Some(answer) = uri.query().and_then(Answer::from_query) else {
        return (StatusCode::BAD_REQUEST, "This is not the answer to a login.\n");
    };
    answers.try_send(answer).ok();
    (StatusCode::OK, "toolscout has the answer. Close this page; the terminal shows the result.\n")
}
