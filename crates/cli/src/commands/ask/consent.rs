//! Asks the user before a tool that is not read-only. "Always" holds until the command ends.

use std::collections::HashSet;
use std::sync::Arc;

use tokio::sync::Mutex;
use toolscout::{Permission, PermissionRequest};
use toolscout_engine::{Boxed, Consent, Question, off_thread};

use crate::commands::call;

pub fn callback() -> impl Fn(PermissionRequest) -> Boxed<'static, Permission> + Send + Sync {
    let trusted = Arc::new(Mutex::new(HashSet::new()));
    move |request| Box::pin(decide(request, trusted.clone()))
}

async fn decide(request: PermissionRequest, trusted: Arc<Mutex<HashSet<String>>>) -> Permission {
    let (name, mut trusted) = (request.tool.name(), trusted.lock().await);
    let offers_always = !request.needs_person;
    if offers_always && (request.tool.is_read_only() || trusted.contains(name)) {
        return Permission::Allow;
    }
    let question = Question { text: request.question, offers_always };
    match off_thread(move || call::ask(&question)).await {
        Ok(Consent::No) => Permission::Deny("the user declined.".into()),
        Ok(consent) => {
            trusted.extend((consent == Consent::Always).then(|| name.to_owned()));
            Permission::Allow
        }
        Err(why) if offers_always => {
            Permission::Deny(format!("{why}. The user can pass --allow {name}."))
        }
        Err(why) => Permission::Deny(format!("the user must be asked first, and {why}.")),
    }
}
