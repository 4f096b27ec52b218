//! A caller's use of a running server.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use toolscout_json::ObjectWriter;
use toolscout_mcp::{Behalf, Caller, Connection, Era, RequestError, era};

use crate::Upstream;
use crate::upstream::Phase;

/// A server that has just started asks for the client's roots, and must know them before a call.
const ROOTS_WAIT: Duration = Duration::from_secs(2);
const ROOTS_SETTLING: Duration = Duration::from_millis(50);

/// Keeps a server running.
pub struct Lease<'a> {
    pub(crate) connection: Arc<Connection>,
    pub(crate) ended: CancellationToken,
    hold: Hold<'a>,
}

type Running = (Arc<Connection>, CancellationToken);

impl Upstream {
    /// Starts the server if need be, and keeps it running with its list fresh from that start.
    /// Waits no longer than the start timeout. The error says why it is not running.
    pub async fn lease(&self, caller: Option<&Arc<dyn Caller>>) -> Result<Lease<'_>, String> {
        self.config.transport.as_ref()?;
        if self.retired.is_cancelled() {
            return Err("its config has just changed; try again".into());
        }
        // Counted before the wait, so that a short idle timeout cannot stop the server first.
        let hold = Hold::new(self, caller);
        let running = self.running_or_ask(false);
        let is_new = running.is_none();
        let (connection, ended) = match running {
            Some(running) => running,
            None => self.started().await,
        }?;
        let asks_again = match caller {
            Some(caller) => connection.offer_roots(caller.as_ref()).await,
            None => false,
        };
        if (is_new || asks_again)
            && timeout(ROOTS_WAIT, connection.questions_answered()).await == Ok(true)
        {
            sleep(ROOTS_SETTLING).await;
        }
        Ok(Lease { connection, ended, hold })
    }

    async fn started(&self) -> Result<Running, String> {
        let mut changes = self.shared.changes.subscribe();
        let started = async {
            loop {
                if let Some(running) = self.running_or_ask(true) {
                    return running;
                }
                changes.changed().await.ok();
            }
        };
        let limit = self.shared.config().startup.start_timeout;
        timeout(limit, started).await.unwrap_or_else(|_| Err(self.shared.too_slow()))
    }

    /// `None` while a start is to come. A caller that `has_asked` gets the outcome of one attempt.
    fn running_or_ask(&self, has_asked: bool) -> Option<Result<Running, String>> {
        let mut state = self.state();
        let is_settled = has_asked && !state.is_wanted;
        let failure = || {
            Some(Err(state
                .error
                .clone()
                .unwrap_or_else(|| "it stopped as soon as it had started".into())))
        };
        match &state.phase {
            Phase::Running { connection, ended } if is_settled || !ended.is_cancelled() => {
                Some(Ok((connection.clone(), ended.clone())))
            }
            Phase::BackingOff { until } if *until > Instant::now() => failure(),
            _ if is_settled => failure(),
            _ => {
                state.is_wanted = true;
                self.nudge.notify_one();
                None
            }
        }
    }
}

impl Lease<'_> {
    pub fn connection(&self) -> &Arc<Connection> {
        &self.connection
    }

    /// Sends a client's request, at most once. Dropping the future cancels it at the server.
    pub async fn relay(
        &mut self,
        method: &str,
        params: impl Fn() -> ObjectWriter,
        behalf: &Behalf<'_>,
    ) -> Result<String, RequestError> {
        // A server that has been called may hold state, so from now on only its idle timeout stops it.
        self.hold.is_call |= method == "tools/call";
        let upstream = self.hold.upstream;
        let exchange = async {
            if let Some(level) = behalf.caller.as_ref().and_then(|caller| caller.log_level()) {
                self.lower_log_level(level).await;
            }
            self.connection.exchange(method, params, behalf).await
        };
        let outcome =
            match upstream.config.call_timeout.or(upstream.shared.config().startup.call_timeout) {
                Some(limit) => timeout(limit, exchange).await.unwrap_or_else(|_| {
                    Err(RequestError::Closed(format!(
                        "it did not answer within its timeout of {limit:?}"
                    )))
                }),
                None => exchange.await,
            };
        let redact = |text: String| upstream.config.secrets.redact(&text);
        outcome.map_err(|error| match error {
            RequestError::Closed(why) => RequestError::Closed(redact(why)),
            RequestError::Refused(why) => RequestError::Refused(redact(why)),
            RequestError::Status(status, body) => RequestError::Status(status, redact(body)),
            other => other,
        })
    }

    /// A legacy server has one level for all of its callers. Each is sent only what it asked for.
    async fn lower_log_level(&self, level: &'static str) {
        let upstream = self.hold.upstream;
        if self.connection.era() != Some(Era::Legacy) || upstream.offers("logging") != Some(true) {
            return;
        }
        let is_lower = {
            let current = &mut upstream.state().log_level;
            let is_lower =
                current.is_none_or(|current| era::severity(level) < era::severity(current));
            is_lower.then(|| *current = Some(level)).is_some()
        };
        if is_lower {
            let request = self
                .connection
                .request("logging/setLevel", ObjectWriter::new().string("level", level));
            timeout(ROOTS_WAIT, request).await.ok();
        }
    }
}

struct Hold<'a> {
    upstream: &'a Upstream,
    /// Its key among the server's callers.
    number: u64,
    is_call: bool,
}

impl<'a> Hold<'a> {
    fn new(upstream: &'a Upstream, caller: Option<&Arc<dyn Caller>>) -> Self {
        let mut state = upstream.state();
        state.leases += 1;
        state.last_lease += 1;
        let number = state.last_lease;
        state.callers.extend(caller.map(|caller| (number, caller.clone())));
        Self { upstream, number, is_call: false }
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut state = self.upstream.state();
        state.leases -= 1;
        state.callers.remove(&self.number);
        state.last_use = Instant::now();
        state.was_called |= self.is_call;
        let may_stop = !state.was_called || self.upstream.config.idle_timeout.is_some();
        if self.upstream.retired.is_cancelled() {
            self.upstream.shared.changes.send_replace(());
        } else if may_stop && state.leases == 0 {
            self.upstream.nudge.notify_one();
        }
    }
}
