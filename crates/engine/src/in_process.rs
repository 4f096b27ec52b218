//! Tools that are functions of this program. They are admitted like any server's.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;
use toolscout_json::Raw;

use crate::CallResult;

pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// By server, then by tool.
pub type Runners = HashMap<String, HashMap<String, Runner>>;

#[derive(Clone)]
pub struct Runner {
    /// Takes a JSON object of arguments, and gives a `tools/call` result.
    pub function: Arc<dyn Fn(String) -> Boxed<'static, String> + Send + Sync>,
    pub timeout: Option<Duration>,
}

impl Runner {
    /// A task of its own keeps a panic from the caller. Dropping the future ends it.
    pub(crate) async fn run(&self, arguments: Raw<'_>, usual_timeout: Option<Duration>) -> String {
        let (function, arguments) = (self.function.clone(), arguments.to_string());
        let task = AbortOnDropHandle::new(tokio::spawn(async move { function(arguments).await }));
        let limit = self.timeout.or(usual_timeout).unwrap_or(Duration::MAX);
        let failure = match tokio::time::timeout(limit, task).await {
            Ok(Ok(result)) => return result,
            // Its message was written for a programmer, and may hold anything.
            Ok(Err(_)) => "it panicked".to_owned(),
            Err(_) => format!("it did not finish within its timeout of {limit:?}"),
        };
        CallResult::text(&format!("The tool may have done part of its work: {failure}."), true).json
    }
}
