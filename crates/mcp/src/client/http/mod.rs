//! Remote servers: Streamable HTTP in both eras, and the HTTP+SSE transport before it.

mod endpoint;
mod old_sse;
mod streamable;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub use endpoint::{Credentials, Endpoint};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Connection, Outbound, Owner, RequestError, Wire};

/// How long the last messages and the end of the session may take.
const CLOSING_TIME: Duration = Duration::from_secs(1);

/// How long the other requests of an expired session get to learn that they did not run.
const EXPIRY_TIME: Duration = Duration::from_secs(2);
const EXPIRY_POLL: Duration = Duration::from_millis(5);

/// A connection over HTTP, and the task that carries it.
pub struct HttpLink {
    pub connection: Arc<Connection>,
    /// Cancelled once the server can answer nothing more.
    pub ended: CancellationToken,
    cause: Arc<OnceLock<String>>,
    task: AbortOnDropHandle<()>,
}

/// What the tasks of one link share.
struct Line {
    endpoint: Endpoint,
    connection: Arc<Connection>,
    session: OnceLock<String>,
    ended: CancellationToken,
    cause: Arc<OnceLock<String>>,
}

impl Line {
    fn end(&self, cause: String) {
        self.cause.get_or_init(|| cause);
        self.ended.cancel();
    }

    fn expire(&self) {
        self.connection.expire();
        self.end(RequestError::SessionExpired.to_string());
    }
}

/// `None` ends the queue.
struct Queue(UnboundedSender<Option<Outbound>>);

impl Wire for Queue {
    fn send(&self, message: Outbound) {
        self.0.send(Some(message)).ok();
    }

    fn close(&self) {
        self.0.send(None).ok();
    }

    fn wants_headers(&self) -> bool {
        true
    }
}

impl HttpLink {
    pub fn open(endpoint: Endpoint, is_old_sse: bool, owner: impl Owner + 'static) -> Self {
        let (queue, outbound) = unbounded_channel();
        let connection = Connection::new(Queue(queue), owner);
        let (ended, cause) = (CancellationToken::new(), Arc::<OnceLock<_>>::default());
        let line = Arc::new(Line {
            endpoint,
            connection: connection.clone(),
            session: OnceLock::new(),
            ended: ended.clone(),
            cause: cause.clone(),
        });
        let task = match is_old_sse {
            true => tokio::spawn(old_sse::run(line, outbound)),
            false => tokio::spawn(streamable::run(line, outbound)),
        };
        Self { connection, ended, cause, task: AbortOnDropHandle::new(task) }
    }

    pub async fn cause_of_end(&self) -> String {
        let deadline = Instant::now() + EXPIRY_TIME;
        while self.connection.is_expiring() && Instant::now() < deadline {
            tokio::time::sleep(EXPIRY_POLL).await;
        }
        self.cause.get().cloned().unwrap_or_else(|| "it closed the connection".into())
    }

    pub async fn stop(&mut self, reason: &str) {
        self.connection.close(reason);
        if !self.task.is_finished() {
            tokio::time::timeout(CLOSING_TIME, &mut self.task).await.ok();
        }
    }
}

/// Doubles from one second to a minute.
fn backoff(failures: u32) -> Duration {
    Duration::from_secs(1 << failures.min(6)).min(Duration::from_secs(60))
}
