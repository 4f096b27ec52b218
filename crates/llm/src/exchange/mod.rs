//! The search loop: one request of the client's, and as many of the backend's as the model needs.

mod judge;
mod progress;
mod searches;

use std::sync::Arc;

use foldhash::HashSet;
use futures_util::future::join_all;
use reqwest::Response;
use reqwest::header::HeaderMap;
use toolscout_json::Raw;

use self::judge::Judge;
use self::progress::{Job, Progress};
use self::searches::Searcher;
use crate::connector::Connected;
use crate::dialect::Ending;
use crate::history::{self, History, Trail};
use crate::toolset::Toolset;
use crate::{Bridge, Call, Dialect, Failure, Kind, Link, Outcome, Part, Request, Style, Usage};

const CUT_OFF: &str = "The reply was cut off, so its arguments may not be whole.";

/// Takes a streamed reply as it comes.
pub trait Sink: Send {
    /// The backend has accepted the request, with these headers.
    fn open(&mut self, headers: &HeaderMap);
    /// Whole events, ready for the wire.
    fn send(&mut self, events: String) -> impl Future<Output = ()> + Send;
}

/// Drops the events, for callers that want the whole reply alone.
impl Sink for () {
    fn open(&mut self, _: &HeaderMap) {}
    async fn send(&mut self, _: String) {}
}

/// A whole reply.
pub struct Done {
    /// In the client's form.
    pub parts: Vec<Part>,
    /// The response to a request that is not streamed.
    pub body: String,
    pub usage: Usage,
    /// That of the last round alone, which tells the size of the context.
    pub last_usage: Usage,
    /// Whether the model was stopped at `limits.searches`, or by the backend's limit on its output.
    pub is_unfinished: bool,
    /// Whether the limit on output broke off a call, which is therefore not among `parts`.
    pub has_broken_call: bool,
}

pub struct Exchange<'a> {
    bridge: &'a Bridge,
    request: Request<'a>,
    toolset: Arc<Toolset>,
    connected: Connected,
    removed: HashSet<Arc<str>>,
    trail: Trail,
}

impl<'a> Exchange<'a> {
    pub(crate) fn new(
        bridge: &'a Bridge,
        mut request: Request<'a>,
        toolset: Arc<Toolset>,
        connected: Connected,
        removed: HashSet<Arc<str>>,
        caller: &[u8],
    ) -> Self {
        history::pair(&mut request.messages);
        let own = [&toolset.search, &toolset.wrapper]
            .map(|name| name.as_deref().unwrap_or_default().as_bytes());
        let trail =
            Trail::new(&request, &[caller, request.dialect.path().as_bytes(), own[0], own[1]]);
        Self { bridge, request, toolset, connected, removed, trail }
    }

    /// What the backend would be sent first.
    pub fn first_body(&self) -> String {
        self.body(&self.history(), true)
    }

    fn history(&self) -> History {
        History::rebuild(
            &self.request.messages,
            &self.toolset,
            &self.bridge.memory,
            self.trail.clone(),
        )
    }

    fn body(&self, history: &History, is_first: bool) -> String {
        let wire = self.request.dialect.wire();
        let messages = wire.write_history(&history.messages, &self.toolset);
        let tools = self.toolset.listed(&history.loaded, &self.removed);
        let choice = self.request.body.given("tool_choice").filter(|_| tools.is_some());
        // A choice of one tool has been met by the first round, and would repeat it for ever.
        let only_restricts = |choice: &Raw<'_>| {
            choice
                .as_object()
                .is_some_and(|choice| choice.str("type").as_deref() == Some("allowed_tools"))
        };
        let choice = choice
            .filter(|choice| is_first || self.request.chosen.is_empty() || only_restricts(choice));
        let choice = choice.map(|choice| wire.write_choice(choice, &self.toolset));
        self.request.body_with(&[
            (wire.history_key(), Some(&messages)),
            ("tools", tools.as_deref()),
            ("tool_choice", choice.as_deref()),
            ("mcp_servers", None),
        ])
    }

    /// Dropping the future cancels the backend's request. A failure that comes after the stream
    /// has opened is sent to `sink` too.
    pub async fn run(mut self, link: &Link, sink: &mut impl Sink) -> Result<Done, Failure> {
        let results = self.run_due_calls().await;
        let reply = self.request.dialect.wire().reply(&self.request, self.toolset.clone());
        let mut progress = Progress::new(reply, self.history(), results);
        let ending = match self.run_rounds(&mut progress, link, sink).await {
            Ok(ending) => ending,
            Err(failure) if progress.is_open => {
                sink.send(progress.reply.fail(&failure)).await;
                return Err(failure);
            }
            Err(failure) => return Err(failure),
        };
        if !progress.is_open {
            sink.open(&HeaderMap::new());
        }
        let has_broken_call =
            progress.has_refusals && matches!(ending, Ending::CutOff | Ending::OutOfTokens);
        let Progress { mut reply, history, shown, .. } = progress;
        // Before the last event, since the client may answer that at once.
        if let Some(id) = reply.id().filter(|_| history.has_used_our_tools(&self.toolset)) {
            self.bridge.memory.dead_ends.insert(id, ());
        }
        history.remember(&self.toolset, &self.bridge.memory);
        let shows_rounds = shown.iter().filter_map(Part::call).any(|call| call.style.is_served());
        let tally = reply.tally();
        let usage = if shows_rounds { tally.json() } else { tally.json_as_one_round() };
        let body = reply.finish(ending, usage);
        sink.send(reply.take_events()).await;
        let (usage, last_usage) = reply.tally().totals();
        let is_unfinished = ending != Ending::Finished;
        Ok(Done { parts: shown, body, usage, last_usage, is_unfinished, has_broken_call })
    }

    /// Runs the served calls that had to wait for the client's own.
    async fn run_due_calls(&mut self) -> Vec<Part> {
        let due = history::due(&mut self.request.messages).into_iter();
        let jobs: Vec<_> = due.map(|call| Job::Served(call.clone())).collect();
        let outcomes = join_all(jobs.iter().map(|job| self.work(job))).await;
        for (call, outcome) in history::due(&mut self.request.messages).into_iter().zip(&outcomes) {
            call.answer = Some(outcome.clone());
        }
        outcomes.into_iter().map(|outcome| Part::new(Kind::Outcome(outcome))).collect()
    }

    async fn run_rounds(
        &self,
        progress: &mut Progress,
        link: &Link,
        sink: &mut impl Sink,
    ) -> Result<Ending, Failure> {
        let judge = Judge { toolset: &self.toolset, removed: &self.removed };
        let mut spent = 0;
        loop {
            let outcome = match self.ask(progress, link).await {
                Ok(response) => progress.read_round(response, &judge, link, sink).await,
                Err(failure) => Err(failure),
            };
            let is_cut = match outcome {
                // Failing would have the client repeat the request, and the server the call. After a
                // pause, the client has the result and meets the error on its next request.
                Err(_) if progress.has_acted() && progress.is_between_rounds() => {
                    return Ok(Ending::Paused);
                }
                outcome => outcome?,
            };
            let is_clients_turn = progress.is_clients_turn();
            let is_out_of_tokens = progress.has_refusals
                && self.request.output_limit().is_some_and(|limit| {
                    progress.reply.tally().totals().1.output_tokens() >= limit
                });
            // Anthropic's server tools wait until the client has answered its own.
            let delays = self.request.dialect == Dialect::Messages && is_clients_turn;
            let jobs = progress.take_jobs(delays);
            // A client that sees no search does not resume after a pause, so ours count by the round.
            spent += jobs.iter().filter(|(_, job)| job.is_hosted_search()).count().max(1);
            sink.send(progress.reply.take_events()).await;
            let work = jobs.iter().map(|(_, job)| async move {
                match job {
                    Job::Served(call) if is_cut && !job.is_hosted_search() => {
                        not_run(call, CUT_OFF)
                    }
                    job => self.work(job).await,
                }
            });
            let outcomes = join_all(work).await;
            let has_calls = progress.close_round(jobs.into_iter().zip(outcomes), &self.toolset);
            if is_cut {
                return Ok(Ending::CutOff);
            } else if is_clients_turn || !has_calls {
                return Ok(Ending::Finished);
            } else if is_out_of_tokens {
                return Ok(Ending::OutOfTokens);
            } else if spent >= self.bridge.settings().limits.searches {
                return Ok(Ending::Paused);
            }
            sink.send(progress.reply.take_events()).await;
        }
    }

    async fn ask(&self, progress: &mut Progress, link: &Link) -> Result<Response, Failure> {
        let is_first = progress.is_first_round;
        match link.post(self.body(&progress.history, is_first)).await {
            // Rounds that we no longer know of have left thinking that fits no prefix we can send.
            Err(failure)
                if is_first
                    && failure.is_about_signatures()
                    && progress.history.purge_thinking() =>
            {
                tracing::debug!("asking again without earlier thinking: {failure}");
                link.post(self.body(&progress.history, is_first)).await
            }
            outcome => outcome,
        }
    }

    async fn work(&self, job: &Job) -> Outcome {
        let (toolset, removed) = (&*self.toolset, &self.removed);
        let searcher = Searcher { engine: &self.bridge.engine, toolset, removed };
        // A call that has waited comes from the client, which could have written anything.
        let is_offered = |call: &Call| {
            toolset.find(&call.tool).is_some_and(|tool| !removed.contains(&tool.name))
        };
        match job {
            Job::OwnSearch(call, arguments) => searcher.own(call, arguments).await,
            Job::Served(call) if call.style == Style::HostedSearch => searcher.hosted(call).await,
            Job::Served(call) if is_offered(call) => as_echoed(self.connected.call(call).await),
            Job::Served(call) => not_run(call, "This tool is no longer available."),
        }
    }
}

fn not_run(call: &Call, why: &str) -> Outcome {
    as_echoed(Outcome::error(&call.id, format!("{why} The call was not run.")))
}

/// A server's result as the client will send it back, with its text in a block.
fn as_echoed(outcome: Outcome) -> Outcome {
    let blocks = Dialect::Messages.blocks(&outcome).collect();
    Outcome { style: Style::Connector, blocks, text: String::new(), ..outcome }
}
