use std::borrow::Cow;
use std::sync::Arc;

use tokio::time::Instant;
use toolscout_json::{Object, ObjectWriter, Raw, array, nests_deeper_than};
use toolscout_mcp::{Behalf, Caller, Era, RequestError, RpcError, headers};
use toolscout_search::{Entry, Resolution, inputs, tidy, unresolved};

use crate::diagnosis::diagnose;
use crate::{Approver, Consent, Engine, Question, Snapshot};

/// A call of one tool, under any of its spellings.
#[derive(Default)]
pub struct Call<'a> {
    pub name: &'a str,
    /// An object, or a string that holds one.
    pub arguments: Option<Raw<'a>>,
    /// Refuses a tool that is not known to be read-only.
    pub read_only: bool,
    /// The caller's `tools/call` params. All but `name` and `arguments` go to the server too.
    pub params: Object<'a>,
    /// Whom to tell of progress, and to ask what the server wants to know.
    pub caller: Option<Arc<dyn Caller>>,
    /// Asks the user about the call in this process, instead of through the caller.
    pub ask_here: Option<AskHere>,
    /// Decides in the user's place on every tool that no rule allows by name.
    pub approver: Option<&'a dyn Approver>,
}

type AskHere = fn(&Question) -> Result<Consent, String>;

/// A `tools/call` result.
#[derive(Debug)]
pub struct CallResult {
    pub json: String,
    pub is_error: bool,
    pub result_type: Option<String>,
    /// The server and the id of the task that the call has started.
    pub task: Option<(String, String)>,
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The name gave no tool that may be called.
    #[error("{0}")]
    Unresolved(String),
    /// The call was refused or got no answer.
    #[error("{0}")]
    Failed(String),
    /// The session had expired, or the server's config changed, before the call could run.
    #[error("The call was not run: the connection to its server keeps being replaced.")]
    Interrupted,
    /// The server's own JSON-RPC error.
    #[error("{0}")]
    Rpc(RpcError),
}

impl CallResult {
    pub fn text(text: &str, is_error: bool) -> Self {
        let result = ObjectWriter::new().raw("content", array([text_block(text)]));
        Self {
            json: result.optional("isError", is_error.then_some("true")).finish(),
            is_error,
            result_type: None,
            task: None,
        }
    }

    fn read(json: String, server: &str) -> Self {
        let result = Object::trusted(&json);
        let result_type = result.str("resultType").map(Cow::into_owned);
        let task = result
            .object("task")
            .or_else(|| (result_type.as_deref() == Some("task")).then(|| result.clone()));
        let task =
            task.and_then(|task| Some((server.to_owned(), task.str("taskId")?.into_owned())));
        Self { is_error: result.bool("isError") == Some(true), result_type, task, json }
    }

    fn append(&mut self, text: &str) {
        let result = Object::parse(&self.json).unwrap_or_default();
        let block = text_block(text);
        let content = result.array("content").into_iter().flatten().chain([Raw::trusted(&block)]);
        self.json = ObjectWriter::new()
            .raw("content", array(content))
            .members(&result, &["content"])
            .finish();
    }
}

fn text_block(text: &str) -> String {
    ObjectWriter::new().string("type", "text").string("text", text).finish()
}

impl Engine {
    /// Sends a call to its server at most once. Dropping the future cancels it there.
    pub async fn call(&self, call: Call<'_>) -> Result<CallResult, CallError> {
        let deadline = Instant::now() + self.config().startup.start_timeout;
        let (mut snapshot, mut resolution) = self.resolve(call.name, deadline).await;
        if let Resolution::Tool(id) = resolution
            && snapshot.catalog()[id].policy().is_doubted
        {
            // The user may have approved it since.
            self.upstream(&snapshot.catalog()[id].server().name).map(|server| server.fresh_trust());
            (snapshot, resolution) = self.resolve(call.name, deadline).await;
        }
        let Resolution::Tool(id) = resolution else {
            return Err(self.explain(&snapshot, call.name, &resolution));
        };
        let entry = &snapshot.catalog()[id];
        if let Some(text) = call.arguments.and_then(Raw::as_str) {
            self.check_nesting(&text)?;
        }
        let arguments = inputs::arguments(call.arguments)
            .map_err(|problem| CallError::Failed(inputs::with_signature(entry, &problem)))?;
        let arguments = Raw::trusted(&arguments);
        let is_asked = self.admit(entry, &call, arguments)?;
        if is_asked {
            self.get_consent(entry, &call, arguments).await?;
        }
        match self.send(&snapshot, entry, &call, arguments, is_asked).await {
            Err(CallError::Interrupted) => {
                self.send(&snapshot, entry, &call, arguments, is_asked).await
            }
            outcome => outcome,
        }
    }

    async fn send(
        &self,
        snapshot: &Arc<Snapshot>,
        entry: &Entry,
        call: &Call<'_>,
        arguments: Raw<'_>,
        mut is_asked: bool,
    ) -> Result<CallResult, CallError> {
        let (server, tool) = (&entry.server().name, entry.tool().name());
        let Some(upstream) = self.upstream(server) else {
            let runner = self.runners.get(server).and_then(|tools| tools.get(tool));
            let runner = runner.ok_or_else(|| unavailable(server, "it is not in the config"))?;
            let result = runner.run(arguments, self.config().startup.call_timeout).await;
            return relayed(Ok(result), entry, arguments).await;
        };
        let lease = upstream.lease(call.caller.as_ref()).await;
        if self.upstream(server).is_none_or(|current| !Arc::ptr_eq(current, upstream)) {
            return Err(CallError::Interrupted);
        }
        let mut lease = lease.map_err(|why| unavailable(server, &why))?;
        // Starting the server has refreshed its list, and the tool may have changed or gone.
        let (current, approved) = (self.snapshot(), entry);
        let entry = match current.catalog().find(server, tool) {
            Some(id) => &current.catalog()[id],
            None => return Err(self.explain(&current, entry.name(), &Resolution::Unknown)),
        };
        // An approver may have judged by what the tool said of itself.
        is_asked &= call.approver.is_none()
            || approved.tool() == entry.tool()
                && approved.policy().read_only == entry.policy().read_only;
        if !Arc::ptr_eq(snapshot, &current) && self.admit(entry, call, arguments)? && !is_asked {
            is_asked = true;
            self.get_consent(entry, call, arguments).await?;
        }

        let connection = lease.connection();
        // A modern server decides for itself whether a call becomes a task.
        let own: &[_] = match connection.era() {
            Some(Era::Modern) => &["name", "arguments", "_meta", "task"],
            _ => &["name", "arguments", "_meta"],
        };
        let params = || {
            ObjectWriter::new()
                .string("name", tool)
                .raw("arguments", arguments)
                .members(&call.params, own)
        };
        let mirrored = connection
            .mirrors_headers()
            .then(|| headers::mirrored(entry.tool().schema(), arguments));
        let behalf = Behalf {
            caller: call.caller.clone(),
            meta: call.params.object("_meta").unwrap_or_default(),
            mirrored: mirrored.flatten().unwrap_or_default(),
        };
        tracing::debug!("calling {}", entry.name());
        let answer = lease.relay("tools/call", params, &behalf).await;
        drop(lease);
        if let Some(result) = answer.as_ref().ok().filter(|_| is_asked) {
            self.note_continuation(entry, arguments, result);
        }
        relayed(answer, entry, arguments).await
    }

    /// For JSON that came inside a string, which the check of its message could not see.
    pub fn check_nesting(&self, json: &str) -> Result<(), CallError> {
        let limit = self.config().settings.limits.nesting;
        if nests_deeper_than(json, limit) {
            return Err(CallError::Failed(format!(
                "The call was not run: its arguments nest deeper than {limit} levels (limits.nesting)."
            )));
        }
        Ok(())
    }

    /// A tool whose server is down is not unknown.
    fn explain(&self, snapshot: &Snapshot, name: &str, resolution: &Resolution) -> CallError {
        let mut text = unresolved(snapshot.catalog(), name, resolution);
        if *resolution == Resolution::Unknown {
            if let Some(owner) =
                self.possible_owners(name).find(|owner| owner.status().listed.is_none())
            {
                let why = owner.status().error.unwrap_or_else(|| "it is still starting".into());
                return unavailable(&owner.config().name, &why);
            }
            text = format!("{text}\n{}", toolscout_search::Outage::describe(&self.outages()));
        }
        CallError::Unresolved(text.trim_end().to_owned())
    }
}

async fn relayed(
    answer: Result<String, RequestError>,
    entry: &Entry,
    arguments: Raw<'_>,
) -> Result<CallResult, CallError> {
    match answer.map(|json| CallResult::read(json, &entry.server().name)) {
        Ok(mut result) => {
            if result.is_error
                && let Some(diagnosis) = diagnose(entry, arguments).await
            {
                result.append(&diagnosis);
            }
            Ok(result)
        }
        Err(RequestError::Rpc(error)) => {
            Err(CallError::Rpc(match diagnose(entry, arguments).await {
                Some(diagnosis) => error.with_message(&format!("{}\n{diagnosis}", error.message())),
                None => error,
            }))
        }
        Err(RequestError::SessionExpired) => Err(CallError::Interrupted),
        Err(refusal @ (RequestError::Refused(_) | RequestError::Status(400..500, _))) => {
            Err(unavailable(&entry.server().name, &refusal.to_string()))
        }
        Err(lost) => Err(CallError::Failed(format!(
            "The call may or may not have run. Server {} failed during it: {lost}",
            tidy::one_line(&entry.server().name)
        ))),
    }
}

fn unavailable(server: &str, why: &str) -> CallError {
    CallError::Failed(format!(
        "The call was not run. Server {} is unavailable: {why}",
        tidy::one_line(server)
    ))
}
