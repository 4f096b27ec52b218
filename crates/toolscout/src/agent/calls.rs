//! Runs the calls of one reply. Every call has a result in the history at every moment.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::Mutex;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_llm::{Call, Kind, Message as Said, Outcome, Part, Role, Style};
use toolscout_search::{CALL_TOOL, Catalog, Resolution, SEARCH_TOOLS, estimate_tokens, inputs};

use super::Shared;
use super::conversation::Run;
use super::permission::Gate;
use crate::toolbox::WAIT_TOOL;
use crate::{Message, Output};

const NOT_RUN: &str = "The call was not run: the query was interrupted.";
const MAYBE_RUN: &str = "The call may or may not have run: the query was interrupted during it.";
const NO_FUNCTION: &str = "The call was not run: every tool here is a function.";
pub(super) const CUT_OFF: &str = "The call was not run: your reply was cut off at the limit on its length. Do less in one reply.";

/// A result keeps this much however full the turn is, so that the model learns how its call went.
const MIN_RESULT_TOKENS: usize = 200;

/// A call as it will be run.
struct Job<'a> {
    position: usize,
    id: &'a str,
    name: String,
    arguments: String,
    is_search: bool,
    /// Any other kind of call has a name too, but not its input among `arguments`.
    is_function: bool,
    is_read_only: bool,
    /// The size of result that its server asks to have shown whole.
    whole_chars: u64,
}

impl<'a> Job<'a> {
    fn new(position: usize, call: &'a Call, catalog: &Catalog, can_search: bool) -> Self {
        // Texts that show a signature name the wrapper, also to a model that has none.
        let unwrapped = || {
            let (name, arguments) =
                inputs::call(CALL_TOOL, &Object::parse(&call.arguments).ok()?, |_| None).ok()?;
            Some((name.trim().to_owned(), arguments.unwrap_or(Raw::EMPTY_OBJECT).to_string()))
        };
        let (name, arguments) = (call.tool.name == CALL_TOOL)
            .then(unwrapped)
            .flatten()
            .unwrap_or_else(|| (call.tool.name.clone(), call.arguments.clone()));
        let is_search = can_search && name == SEARCH_TOOLS;
        let entry = match catalog.resolve(&name) {
            Resolution::Tool(id) if !is_search && name != WAIT_TOOL => Some(&catalog[id]),
            _ => None,
        };
        Self {
            position,
            id: &call.id,
            name: entry.map_or(name, |entry| entry.name().to_owned()),
            arguments,
            is_search,
            is_function: call.style == Style::Function,
            is_read_only: is_search || entry.is_some_and(|entry| entry.policy().read_only),
            whole_chars: entry
                .and_then(|entry| entry.tool().max_result_chars())
                .unwrap_or_default(),
        }
    }
}

impl Run<'_> {
    /// Adds a reply to the history, with a result for each call in case it never runs.
    pub fn record(&mut self, mut parts: Vec<Part>) -> Vec<Call> {
        let calls: Vec<_> = parts.iter().filter_map(Part::call).cloned().collect();
        for part in &mut parts {
            // A backend refuses a history whose arguments it cannot parse.
            if let Kind::Call(call) = &mut part.kind {
                let read = inputs::arguments(Raw::parse(&call.arguments).ok()).ok();
                call.arguments =
                    read.filter(|json| json.starts_with('{')).map_or("{}".into(), String::from);
            }
        }
        if !calls.is_empty() || parts.iter().any(|part| matches!(part.kind, Kind::Text(_))) {
            self.state.history.push(Said::new(Role::Model, parts));
        }
        let results =
            calls.iter().map(|call| Part::new(Kind::Outcome(Outcome::error(&call.id, NOT_RUN))));
        self.state
            .history
            .extend((!calls.is_empty()).then(|| Said::new(Role::User, results.collect())));
        calls
    }

    fn set_result(&mut self, job: &Job<'_>, outcome: Outcome) {
        let results = self.state.history.last_mut();
        if let Some(part) = results.and_then(|results| results.parts.get_mut(job.position)) {
            *part = Part::new(Kind::Outcome(outcome));
        }
    }

    /// Neighbours that only read run side by side, and all others one by one, in order. No call of
    /// a reply that `is_cut` runs, since it may lack arguments that the model meant to give.
    pub async fn run_calls(&mut self, calls: &[Call], is_cut: bool) {
        let (agent, load, turn) = (self.agent, self.state.load, Mutex::new(()));
        let snapshot = agent.toolbox.engine().snapshot();
        let job = |(at, call)| Job::new(at, call, snapshot.catalog(), self.layout.defers);
        let jobs: Vec<_> = calls.iter().enumerate().map(job).collect();
        let mut room = agent.context_window() / 2;
        for batch in jobs.chunk_by(|one, next| one.is_read_only && next.is_read_only) {
            for Job { id, name, arguments, .. } in batch.iter().filter(|job| !job.is_search) {
                let (id, name, arguments) = (id.to_string(), name.clone(), arguments.clone());
                self.emitter.emit(Message::ToolCall { id, name, arguments }).await;
            }
            let mut running = FuturesUnordered::new();
            for job in batch {
                self.set_result(job, Outcome::error(job.id, MAYBE_RUN));
                let turn = &turn;
                running.push(async move {
                    let output = match &*job.name {
                        _ if job.is_search => {
                            return (job, agent.search(job.id, &job.arguments, load).await);
                        }
                        _ if is_cut => Output::error(CUT_OFF),
                        _ if !job.is_function => Output::error(NO_FUNCTION),
                        WAIT_TOOL => agent.wait_for_servers().await,
                        _ => agent.call(job, turn).await,
                    };
                    let outcome = agent.endpoint.dialect.outcome(job.id, output.json());
                    let (id, name) = (job.id.to_owned(), job.name.clone());
                    (job, (outcome, Message::ToolResult { id, name, output }))
                });
            }
            while let Some((job, (mut outcome, message))) = running.next().await {
                let size =
                    outcome.blocks.iter().map(String::len).sum::<usize>() + outcome.text.len();
                let is_meant_whole = job.is_search || size as u64 <= job.whole_chars;
                let limit = if is_meant_whole { usize::MAX } else { agent.result_tokens };
                room =
                    room.saturating_sub(fit(&mut outcome, limit.min(room.max(MIN_RESULT_TOKENS))));
                self.set_result(job, outcome);
                self.emitter.emit(message).await;
            }
        }
    }
}

impl Shared {
    async fn call(&self, job: &Job<'_>, turn: &Mutex<()>) -> Output {
        let gate = Gate { callback: self.behaviour.callback.as_ref(), id: job.id, turn };
        let outcome = self.toolbox.call_with(&job.name, &job.arguments, Some(&gate)).await;
        outcome.unwrap_or_else(|error| Output::error(error.to_string()))
    }
}

/// Shares `limit` tokens among the texts of `outcome`, which images may part. Returns how many they take.
fn fit(outcome: &mut Outcome, limit: usize) -> usize {
    let mut used = 0;
    for block in &mut outcome.blocks {
        let members = Object::trusted(block);
        if let Some(mut text) = members.str("text").map(String::from) {
            used += cut(&mut text, limit - used);
            *block =
                ObjectWriter::new().members(&members, &["text"]).string("text", &text).finish();
        }
    }
    used + cut(&mut outcome.text, limit - used)
}

/// Cuts `text` to about `limit` tokens and says so. Returns how many are left in it.
fn cut(text: &mut String, limit: usize) -> usize {
    let tokens = estimate_tokens(text);
    if tokens > limit {
        let kept =
            text.floor_char_boundary((text.len() as f64 * limit as f64 / tokens as f64) as usize);
        let note = format!(
            "\n(The call ran, but {} more bytes of its result do not fit your context. Ask for less at a time.)",
            text.len() - kept
        );
        text.replace_range(kept.., &note);
    }
    tokens.min(limit)
}
