use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::Mutex;
use toolscout_engine::{Approval, Approver, Boxed};

use crate::ToolInfo;

/// A call that waits for a [`Permission`]. See [`Options`](crate::Options) for an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PermissionRequest {
    /// That of its [`Message::ToolCall`](crate::Message::ToolCall).
    pub id: String,
    /// The tool that would run, whatever the model called it.
    pub tool: ToolInfo,
    /// The JSON object that it would get.
    pub arguments: String,
    /// The call as a question for a person, safe to print in a terminal.
    pub question: String,
    /// Whether the config's permissions, or the tool's server, want a person to decide.
    pub needs_person: bool,
}

/// The answer to a [`PermissionRequest`]. See [`Options`](crate::Options) for an example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// This one call runs.
    Allow,
    /// It does not, and the model is given this reason.
    Deny(String),
}

#[derive(Clone)]
pub(super) struct Callback(
    pub Arc<dyn Fn(PermissionRequest) -> Boxed<'static, Permission> + Send + Sync>,
);

/// Puts one call to the callback.
pub(super) struct Gate<'a> {
    pub callback: Option<&'a Callback>,
    pub id: &'a str,
    /// Calls run side by side, but a person takes one question at a time.
    pub turn: &'a Mutex<()>,
}

impl Approver for Gate<'_> {
    fn approve<'a>(&'a self, approval: Approval<'a>) -> Boxed<'a, Result<(), String>> {
        let request = PermissionRequest {
            id: self.id.to_owned(),
            tool: ToolInfo(approval.entry.clone()),
            arguments: approval.arguments.to_string(),
            question: approval.question,
            needs_person: approval.needs_person,
        };
        Box::pin(async move {
            let callback = self.callback.ok_or("it is not among the tools that you may use.")?;
            let _turn = self.turn.lock().await;
            match AssertUnwindSafe(async { callback.0(request).await }).catch_unwind().await {
                Ok(Permission::Allow) => Ok(()),
                Ok(Permission::Deny(why)) => Err(why),
                Err(_) => Err("the check of its permission failed.".into()),
            }
        })
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}
