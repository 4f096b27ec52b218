//! One subscription to a resource, shared by every client that wants it and renewed after restarts.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolscout_json::{ObjectWriter, array, quote};
use toolscout_mcp::{Era, RequestError, era};

use crate::Upstream;

const RENEWAL_WAIT: Duration = Duration::from_secs(1);

/// `None` until the server has first been asked.
type Outcome = Option<Result<(), RequestError>>;

/// Keeps the server running, and telling of the resource, until the last copy is dropped.
pub struct Subscription {
    outcome: watch::Receiver<Outcome>,
    _end: DropGuard,
}

impl Upstream {
    pub async fn subscribe(self: &Arc<Self>, uri: &str) -> Result<Arc<Subscription>, RequestError> {
        let subscription = {
            let subscriptions = &mut self.state().subscriptions;
            subscriptions.retain(|_, subscription| subscription.strong_count() > 0);
            subscriptions.get(uri).and_then(|known| known.upgrade()).unwrap_or_else(|| {
                let ((tell, outcome), end) =
                    (watch::channel(None), self.shared.stopping.child_token());
                tokio::spawn(self.clone().keep_subscribed(uri.to_owned(), tell, end.clone()));
                let subscription = Arc::new(Subscription { outcome, _end: end.drop_guard() });
                subscriptions.insert(uri.to_owned(), Arc::downgrade(&subscription));
                subscription
            })
        };
        let outcome = subscription
            .outcome
            .clone()
            .wait_for(Option::is_some)
            .await
            .map(|outcome| outcome.clone());
        outcome.ok().flatten().unwrap_or(Err(RequestError::Closed("it has stopped".into())))?;
        Ok(subscription)
    }

    async fn keep_subscribed(
        self: Arc<Self>,
        uri: String,
        tell: watch::Sender<Outcome>,
        end: CancellationToken,
    ) {
        let about = || ObjectWriter::new().string("uri", &uri);
        let keep = async {
            loop {
                let renewal = async {
                    let lease = self.lease(None).await.map_err(RequestError::Refused)?;
                    let _listening = match lease.connection.era() {
                        Some(Era::Modern) => {
                            let filter = ObjectWriter::new()
                                .raw("resourceSubscriptions", array([quote(&uri)]));
                            Some(lease.connection.request(
                                era::LISTEN,
                                ObjectWriter::new().raw("notifications", filter.finish()),
                            ))
                        }
                        _ => lease
                            .connection
                            .request("resources/subscribe", about())
                            .await
                            .map(|_| None)?,
                    };
                    tell.send_replace(Some(Ok(())));
                    lease.ended.cancelled().await;
                    Ok(())
                };
                let outcome = renewal.await;
                tell.send_if_modified(|first| first.is_none() && first.replace(outcome).is_none());
                sleep(RENEWAL_WAIT).await;
            }
        };
        end.run_until_cancelled(self.retired.run_until_cancelled(keep)).await;
        let is_wanted_again =
            self.state().subscriptions.get(&uri).is_some_and(|newer| newer.strong_count() > 0);
        if let Some(connection) =
            self.connection().filter(|it| it.era() == Some(Era::Legacy) && !is_wanted_again)
        {
            connection.request("resources/unsubscribe", about()).await.ok();
        }
    }
}
