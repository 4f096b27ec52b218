//! What clients are told unasked: changed lists, updated resources, and the progress of tasks.

use std::sync::{Arc, PoisonError, Weak};
use std::time::Duration;

use toolscout_engine::{Engine, Offer, Route};
use toolscout_json::{Object, ObjectWriter, array, quote};
use toolscout_mcp::{Caller, Outbox, RpcError, era, message};
use toolscout_servers::{Audience, Subscription};

use crate::Gateway;
use crate::client::Client;
use crate::exchange::Exchange;

/// Servers that arrive together make one change of a list.
const CHANGE_DELAY: Duration = Duration::from_millis(25);

/// An open `subscriptions/listen`.
pub(crate) struct Listener {
    id: String,
    outbox: Outbox,
    /// The notifications of list changes that it wants.
    changes: Vec<&'static str>,
    watched: Vec<Watched>,
}

/// A resource that a client wants to hear of.
pub(crate) struct Watched {
    pub uri: String,
    server: String,
    own_uri: String,
    _subscription: Arc<Subscription>,
}

fn tagged(id: &str) -> ObjectWriter {
    ObjectWriter::new().raw("_meta", ObjectWriter::new().raw(era::SUBSCRIPTION_ID, id).finish())
}

/// Ends a listener however its request ends.
struct Listening<'a>(&'a Client, &'a str);

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        self.0.state().listeners.retain(|listener| listener.id != self.1);
    }
}

impl Gateway {
    /// Counts `client` among those that are told things, for as long as it lives.
    pub(crate) fn welcome(&self, client: &Arc<Client>) {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        clients.retain(|_, client| client.strong_count() > 0);
        clients.insert(client.id, Arc::downgrade(client));
    }

    fn clients(&self) -> Vec<Arc<Client>> {
        self.clients
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .values()
            .filter_map(Weak::upgrade)
            .collect()
    }

    pub(crate) async fn watch(&self, uri: &str) -> Result<Watched, RpcError> {
        self.engine.wait_for_offers().await;
        let mut outcome = Err(crate::offers::no_resource(uri));
        for Route { server, own_name } in self.engine.routes_to_resource(uri) {
            match server.subscribe(&own_name).await {
                Ok(_subscription) => {
                    return Ok(Watched {
                        uri: uri.into(),
                        server: server.config().name.clone(),
                        own_uri: own_name,
                        _subscription,
                    });
                }
                Err(error) => outcome = Err(Engine::blame(server, error)),
            }
        }
        outcome
    }

    /// Serves a `subscriptions/listen` until the gateway closes, and returns its result.
    pub(crate) async fn listen(
        &self,
        exchange: &Exchange,
        id: &str,
        params: &Object<'_>,
    ) -> String {
        let (filter, outbox) =
            (params.object("notifications").unwrap_or_default(), exchange.reply().outbox.clone());
        let mut listener =
            Listener { id: id.into(), outbox, changes: Vec::new(), watched: Vec::new() };
        let mut granted = ObjectWriter::new();
        for (list, key, notification) in era::LIST_CHANGES {
            if filter.bool(key) == Some(true) && (list == "tools" || self.may_offer(list)) {
                listener.changes.push(notification);
                granted = granted.raw(key, "true");
            }
        }
        for uri in filter.strings("resourceSubscriptions") {
            listener.watched.extend(self.watch(&uri).await);
        }
        let uris = (!listener.watched.is_empty())
            .then(|| array(listener.watched.iter().map(|it| quote(&it.uri))));
        let params = tagged(id)
            .raw("notifications", granted.optional("resourceSubscriptions", uris).finish());
        listener.outbox.send(message::notification(
            "notifications/subscriptions/acknowledged",
            &params.finish(),
        ));
        self.welcome(&exchange.client);
        exchange.client.state().listeners.push(listener);
        let _listening = Listening(&exchange.client, id);
        self.closing.cancelled().await;
        tagged(id).string("resultType", "complete").finish()
    }

    /// Tells clients whenever one of the lists differs from the one before.
    pub(crate) async fn announce_changes(&self) {
        let pool = self.engine.pool();
        let others = |offers: &[Offer]| -> Vec<_> {
            let lists = self.engine.pool().servers().iter().flat_map(|server| {
                offers.iter().filter_map(|offer| server.other_list(offer.key()))
            });
            lists.filter(|list| &**list != "[]").collect()
        };
        let others = || [others(&[Offer::Prompts]), others(&[Offer::Resources, Offer::Templates])];
        let (mut changes, mut version, mut tools, mut offers) =
            (pool.changes(), None, None, others());
        while changes.changed().await.is_ok() {
            tokio::time::sleep(CHANGE_DELAY).await;
            let before = std::mem::replace(&mut offers, others());
            for (number, notification) in
                [era::PROMPTS_CHANGED, era::RESOURCES_CHANGED].into_iter().enumerate()
            {
                if before[number] != offers[number] {
                    self.announce(notification);
                }
            }
            let Some(first) = self.first_list.get() else { continue };
            if version.replace(pool.list_version()) != Some(pool.list_version()) {
                let list = self.tools().await;
                if list != *tools.as_ref().unwrap_or(first) {
                    self.announce(era::TOOLS_CHANGED);
                    tools = Some(list);
                }
            }
        }
    }

    fn announce(&self, notification: &'static str) {
        for client in self.clients() {
            let state = client.state();
            if let Some(outbox) = state.standing.as_ref().filter(|_| client.session.get().is_some())
            {
                outbox.send_unless_congested(message::notification(notification, "{}"));
            }
            for listener in
                state.listeners.iter().filter(|listener| listener.changes.contains(&notification))
            {
                listener.outbox.send_unless_congested(message::notification(
                    notification,
                    &tagged(&listener.id).finish(),
                ));
            }
        }
    }

    fn announce_update(&self, server: &str, params: &Object<'_>) {
        let uri = params.str("uri").unwrap_or_default();
        // An update may be about a part of the resource that was subscribed to.
        let tell = |outbox: &Outbox, watched: &[Watched], start: ObjectWriter| {
            let own = watched.iter().filter(|watched| watched.server == server);
            let mut listed = own.filter_map(|watched| {
                let rest = uri.strip_prefix(&watched.own_uri)?;
                let is_part = rest.is_empty()
                    || watched.own_uri.ends_with('/')
                    || rest.starts_with(['/', '#', '?']);
                is_part.then(|| format!("{}{rest}", watched.uri))
            });
            if let Some(listed) = listed.next() {
                let params = start.string("uri", &listed).members(params, &["uri", "_meta"]);
                outbox.send_unless_congested(message::notification(
                    era::RESOURCE_UPDATED,
                    &params.finish(),
                ));
            }
        };
        for client in self.clients() {
            let state = client.state();
            state
                .standing
                .iter()
                .for_each(|outbox| tell(outbox, &state.watched, ObjectWriter::new()));
            state.listeners.iter().for_each(|it| tell(&it.outbox, &it.watched, tagged(&it.id)));
        }
    }
}

impl Audience for Gateway {
    fn notified(&self, server: &str, method: &str, params: &Object<'_>) {
        match method {
            era::RESOURCE_UPDATED => self.announce_update(server, params),
            "notifications/tasks/status" => self.announce_task(server, method, params),
            _ => {}
        }
    }

    fn sole_client(&self) -> Option<Arc<dyn Caller>> {
        let [client] = self.clients().try_into().ok()?;
        let is_alone = client.is_only
            || !self.has_sessionless_clients.load(std::sync::atomic::Ordering::Relaxed);
        Exchange::standing(client).filter(|_| is_alone)
    }
}
