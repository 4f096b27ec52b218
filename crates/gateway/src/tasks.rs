//! Calls that go on at their server as tasks. The two eras' tasks differ, and are not translated.

use std::collections::VecDeque;
use std::sync::{Arc, MutexGuard, PoisonError, Weak};

use toolscout_json::{Object, ObjectWriter, quote};
use toolscout_mcp::{Era, RpcError, message};
use toolscout_search::names;
use toolscout_servers::Upstream;

use crate::Gateway;
use crate::client::Client;
use crate::exchange::Exchange;
use crate::methods::required;

pub(crate) const EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// The oldest is forgotten after this many.
const MAX_TASKS: usize = 10_000;

pub(crate) struct Task {
    /// The server's own id, unless another server has used that.
    id: String,
    own_id: String,
    server: String,
    client: Weak<Client>,
}

pub(crate) fn offers_tasks(server: &Upstream, era: Era) -> Option<bool> {
    let text = server.capabilities()?;
    let all = Object::parse(&text).unwrap_or_default();
    Some(match era {
        Era::Legacy => all.get("tasks").is_some(),
        Era::Modern => {
            all.object("extensions").is_some_and(|extensions| extensions.get(EXTENSION).is_some())
        }
    })
}

/// A task's own members, or a result that holds them, under another id.
fn renamed(object: &Object<'_>, id: &str) -> String {
    let writer = ObjectWriter::new().optional("taskId", object.get("taskId").map(|_| quote(id)));
    let task = object.object("task").map(|task| renamed(&task, id));
    let replaced: &[_] = if task.is_some() { &["taskId", "task"] } else { &["taskId"] };
    writer.optional("task", task).members(object, replaced).finish()
}

impl Gateway {
    fn tasks(&self) -> MutexGuard<'_, VecDeque<Task>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Remembers a new task's server. Returns `result` as the client is to get it.
    pub(crate) fn note_task(
        &self,
        client: &Arc<Client>,
        (server, own_id): (String, String),
        result: String,
    ) -> String {
        let mut tasks = self.tasks();
        let is_taken = tasks.iter().any(|task| task.id == own_id && task.server != server);
        let id = if is_taken { names::joined(&server, &own_id) } else { own_id.clone() };
        let result = if is_taken {
            renamed(&Object::parse(&result).unwrap_or_default(), &id)
        } else {
            result
        };
        tasks.truncate(MAX_TASKS - 1);
        tasks.push_front(Task { id, own_id, server, client: Arc::downgrade(client) });
        result
    }

    pub(crate) async fn ask_about_task(
        &self,
        exchange: &Arc<Exchange>,
        method: &str,
        params: &Object<'_>,
    ) -> Result<String, RpcError> {
        let id = required(params, "taskId")?;
        // A legacy task belongs to its session.
        let is_its = |task: &&Task| {
            task.id == id
                && (exchange.era == Era::Modern
                    || task.client.as_ptr() == Arc::as_ptr(&exchange.client))
        };
        let known = self
            .tasks()
            .iter()
            .find(is_its)
            .map(|task| (self.engine.upstream(&task.server), task.own_id.clone()));
        // Another replica may have started it, at the only server that has tasks. At a shared
        // server it could as well be another caller's.
        let only = || {
            let mut able = self
                .engine
                .pool()
                .servers()
                .iter()
                .filter(|it| offers_tasks(it, Era::Modern) == Some(true));
            (
                able.next().filter(|_| able.next().is_none() && exchange.era == Era::Modern),
                id.to_string(),
            )
        };
        let (server, own_id) = known.unwrap_or_else(|| {
            let (server, id) = only();
            (server.filter(|server| !server.config().is_shared), id)
        });
        let server = server.ok_or_else(|| RpcError::invalid_params("unknown task"))?;
        let result = self
            .engine
            .forward(server, method, params, ("taskId", &quote(&own_id)), exchange.clone())
            .await?;
        Ok(if own_id == id {
            result
        } else {
            renamed(&Object::parse(&result).unwrap_or_default(), &id)
        })
    }

    pub(crate) fn announce_task(&self, server: &str, method: &str, params: &Object<'_>) {
        let own_id = params.str("taskId").unwrap_or_default();
        let tasks = self.tasks();
        if let Some(task) = tasks.iter().find(|task| task.server == server && task.own_id == own_id)
            && let Some(outbox) =
                task.client.upgrade().and_then(|client| client.state().standing.clone())
        {
            outbox.send_unless_congested(message::notification(method, &renamed(params, &task.id)));
        }
    }
}
