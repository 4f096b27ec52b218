//! What the gateway knows of one client, and the messages that it sends unasked.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_mcp::{Era, Outbox, RpcError, era, message};

const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

pub(crate) struct Client {
    pub outbox: Outbox,
    has_initialized: AtomicBool,
    subscriptions: Mutex<Vec<Subscription>>,
}

struct Subscription {
    id: String,
    wants_tools: bool,
}

impl Subscription {
    fn tagged(&self) -> ObjectWriter {
        ObjectWriter::new()
            .raw("_meta", ObjectWriter::new().raw(era::SUBSCRIPTION_ID, &self.id).finish())
    }
}

impl Client {
    pub fn new(outbox: Outbox) -> Self {
        Self { outbox, has_initialized: AtomicBool::new(false), subscriptions: Mutex::default() }
    }

    pub fn initialize(&self) {
        self.has_initialized.store(true, Ordering::Relaxed);
    }

    /// The era that a request with these `params` is in.
    pub fn era(&self, method: &str, params: &Object<'_>) -> Result<Era, RpcError> {
        let meta = params.object("_meta").unwrap_or_default();
        let has_session = self.has_initialized.load(Ordering::Relaxed) || method == "ping";
        let lacks = |key| {
            RpcError::invalid_params(&format!(
                "_meta needs {key}, unless the client has sent initialize"
            ))
        };
        match meta.str(era::PROTOCOL_VERSION).as_deref() {
            Some(era::MODERN_VERSION) => match meta.object(era::CLIENT_CAPABILITIES) {
                Some(_) => Ok(Era::Modern),
                None => Err(lacks(era::CLIENT_CAPABILITIES)),
            },
            Some(other) if !(has_session && era::LEGACY_VERSIONS.contains(&other)) => {
                let data = ObjectWriter::new()
                    .raw("supported", era::supported_versions())
                    .string("requested", other);
                Err(RpcError::new(RpcError::UNSUPPORTED_VERSION, "unsupported protocol version")
                    .with_data(&data.finish()))
            }
            _ if has_session && method != "server/discover" => Ok(Era::Legacy),
            _ => Err(lacks(era::PROTOCOL_VERSION)),
        }
    }

    fn subscriptions(&self) -> MutexGuard<'_, Vec<Subscription>> {
        self.subscriptions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn subscribe(&self, id: Raw<'_>, filter: &Object<'_>) {
        let subscription = Subscription {
            id: id.to_string(),
            wants_tools: filter.bool("toolsListChanged") == Some(true),
        };
        let granted = ObjectWriter::new()
            .optional("toolsListChanged", subscription.wants_tools.then_some("true"));
        let params = subscription.tagged().raw("notifications", granted.finish());
        self.outbox.send(message::notification(
            "notifications/subscriptions/acknowledged",
            &params.finish(),
        ));
        self.subscriptions().push(subscription);
    }

    pub fn unsubscribe(&self, id: Raw<'_>) {
        self.subscriptions().retain(|subscription| subscription.id != id.text());
    }

    pub fn end_subscriptions(&self) {
        for subscription in self.subscriptions().drain(..) {
            let result = subscription.tagged().string("resultType", "complete");
            self.outbox.send(message::result(Raw::trusted(&subscription.id), &result.finish()));
        }
    }

    pub fn announce_tools_changed(&self) {
        if self.has_initialized.load(Ordering::Relaxed) {
            self.outbox.send(message::notification(TOOLS_CHANGED, "{}"));
        }
        for subscription in
            self.subscriptions().iter().filter(|subscription| subscription.wants_tools)
        {
            self.outbox.send(message::notification(TOOLS_CHANGED, &subscription.tagged().finish()));
        }
    }
}
