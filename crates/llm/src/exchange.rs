//! The search loop: one request of the client's, and as many of the backend's as the model needs.

use std::sync::Arc;

use foldhash::HashSet;
use futures_util::StreamExt;
use futures_util::future::join_all;
use reqwest::Response;
use reqwest::header::HeaderMap;
use toolscout_json::Raw;

use crate::connector::Connected;
use crate::dialect::{Arrival, Reply};
use crate::history::{self, History, Round, Trail};
use crate::judge::{Judge, Verdict};
use crate::serve::Searcher;
use crate::toolset::Toolset;
use crate::{Bridge, Call, Dialect, Failure, Kind, Link, Outcome, Part, Request, Style, Usage};

/// How often in one response a call goes back to the model for arguments that it lacks.
const RETRIES: usize = 2;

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
}

pub struct Exchange<'a> {
    bridge: &'a Bridge,
    request: Request<'a>,
    toolset: Arc<Toolset>,
    connected: Connected,
    removed: HashSet<Arc<str>>,
    trail: Trail,
}

/// One response in the making.
struct Progress {
    reply: Box<dyn Reply>,
    history: History,
    shown: Vec<Part>,
    /// The round being read, and for each call in it that is ours to run, its place and meaning.
    round: Round,
    jobs: Vec<(usize, Job)>,
    rounds: usize,
    retries: usize,
    is_open: bool,
    /// Whether a server has run a call, whose result must then reach the client.
    has_acted: bool,
}

enum Job {
    OwnSearch(Call, String),
    Served(Call),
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
        let trail = Trail::new(&[caller, request.dialect.path().as_bytes(), own[0], own[1]]);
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
        let (results, has_acted) = self.run_due_calls().await;
        let mut progress = Progress {
            reply: self.request.dialect.wire().reply(&self.request, self.toolset.clone()),
            history: self.history(),
            shown: Vec::new(),
            round: Vec::new(),
            jobs: Vec::new(),
            rounds: 0,
            retries: 0,
            is_open: false,
            has_acted,
        };
        for part in results {
            progress.history.open_with(part.clone());
            progress.show(part);
        }
        let (is_paused, is_cut) = match self.run_rounds(&mut progress, link, sink).await {
            Ok(ending) => ending,
            Err(failure) => {
                if progress.is_open {
                    sink.send(progress.reply.fail(&failure)).await;
                }
                return Err(failure);
            }
        };
        if !progress.is_open {
            sink.open(&HeaderMap::new());
        }
        let Progress { mut reply, history, shown, .. } = progress;
        // Before the last event, since the client may answer that at once.
        let ends_with_results =
            history.messages.last().is_some_and(|last| last.role != crate::Role::Model);
        if let Some((id, last)) = reply.ids().filter(|(id, last)| id != last || ends_with_results) {
            self.bridge.memory.continuations.insert(id, Some(last).filter(|_| !ends_with_results));
        }
        history.remember(&self.toolset, &self.bridge.memory);
        let body = reply.finish(is_paused);
        sink.send(reply.take_events()).await;
        let (usage, last_usage) = reply.tally().totals();
        Ok(Done { parts: shown, body, usage, last_usage, is_unfinished: is_paused || is_cut })
    }

    /// Runs the served calls that had to wait for the client's own.
    async fn run_due_calls(&mut self) -> (Vec<Part>, bool) {
        let due: Vec<_> = history::due(&mut self.request.messages)
            .into_iter()
            .map(|call| Job::Served(call.clone()))
            .collect();
        let outcomes = join_all(due.iter().map(|job| self.work(job))).await;
        for (call, outcome) in history::due(&mut self.request.messages).into_iter().zip(&outcomes) {
            call.answer = Some(outcome.clone());
        }
        let has_acted = outcomes.iter().any(|outcome| outcome.style == Style::Connector);
        (outcomes.into_iter().map(|outcome| Part::new(Kind::Outcome(outcome))).collect(), has_acted)
    }

    /// Returns whether the turn was paused, and whether the backend cut it off.
    async fn run_rounds(
        &self,
        progress: &mut Progress,
        link: &Link,
        sink: &mut impl Sink,
    ) -> Result<(bool, bool), Failure> {
        let mut searches = 0;
        loop {
            let response = match self.ask(progress, link).await {
                // Failing would have the client repeat the request, and the server the call. After a
                // pause, the client has the result and meets the error on its next request.
                Err(_) if progress.has_acted => return Ok((true, false)),
                response => response?,
            };
            if !std::mem::replace(&mut progress.is_open, true) {
                sink.open(response.headers());
            }
            let first_shown = progress.shown.len();
            let is_cut = self.read_round(response, progress, link, sink).await?;
            let calls = || progress.shown[first_shown..].iter().filter_map(Part::call);
            let is_clients_turn = calls().any(|call| !call.style.is_served());
            let has_calls = progress.round.iter().any(|part| part.call().is_some());

            // Only refusals have answers yet, and those of one round are one attempt.
            progress.retries += usize::from(
                progress.round.iter().filter_map(Part::call).any(|call| call.answer.is_some()),
            );
            let mut jobs = std::mem::take(&mut progress.jobs);
            // Anthropic's server tools wait until the client has answered its own.
            let is_delayed = is_clients_turn && self.request.dialect == Dialect::Messages;
            jobs.retain(|(_, job)| !(is_delayed && matches!(job, Job::Served(_))));
            searches += jobs
                .iter()
                .filter(
                    |(_, job)| !matches!(job, Job::Served(call) if call.style == Style::Connector),
                )
                .count()
                .max(1);
            sink.send(progress.reply.take_events()).await;
            let outcomes = join_all(jobs.iter().map(|(_, job)| self.work(job))).await;
            for ((at, job), outcome) in jobs.into_iter().zip(outcomes) {
                progress.has_acted |= outcome.style == Style::Connector;
                if matches!(job, Job::Served(_)) {
                    progress.show(Part::new(Kind::Outcome(outcome.clone())));
                }
                progress.round[at]
                    .call_mut()
                    .into_iter()
                    .for_each(|call| call.answer = Some(outcome.clone()));
            }
            let round = std::mem::take(&mut progress.round);
            progress.history.extend(round, &progress.shown[first_shown..], &self.toolset);
            progress.rounds += 1;
            if is_clients_turn || is_cut || !has_calls {
                return Ok((false, is_cut));
            }
            if searches >= self.bridge.settings().limits.searches {
                return Ok((true, false));
            }
            sink.send(progress.reply.take_events()).await;
        }
    }

    async fn ask(&self, progress: &mut Progress, link: &Link) -> Result<Response, Failure> {
        let is_first = progress.rounds == 0;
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

    /// Returns whether the backend cut the round off.
    async fn read_round(
        &self,
        response: Response,
        progress: &mut Progress,
        link: &Link,
        sink: &mut impl Sink,
    ) -> Result<bool, Failure> {
        let judge = Judge { toolset: &self.toolset, removed: &self.removed };
        if Link::is_stream(&response) {
            let (mut events, mut bytes) =
                (toolscout_http::events(response, link.message_bytes()), 0);
            while let Some(event) = events.next().await {
                let Some(data) = event.map_err(Failure::broken)?.data else { continue };
                bytes += data.len();
                link.check_size(bytes)?;
                for arrival in progress.reply.read_event(&data, &|name| judge.passes(name))? {
                    progress.receive(arrival, &judge);
                }
                sink.send(progress.reply.take_events()).await;
                if progress.reply.has_ended() {
                    break;
                }
            }
        } else {
            let body = link.body(response).await?;
            for part in
                progress.reply.read_whole(str::from_utf8(&body).map_err(Failure::broken)?)?
            {
                progress.receive(Arrival { part, is_shown: false }, &judge);
            }
        }
        let (arrivals, is_cut) = progress.reply.end_round()?;
        arrivals.into_iter().for_each(|arrival| progress.receive(arrival, &judge));
        Ok(is_cut)
    }

    async fn work(&self, job: &Job) -> Outcome {
        let searcher = Searcher {
            engine: &self.bridge.engine,
            toolset: &self.toolset,
            removed: &self.removed,
        };
        match job {
            Job::OwnSearch(call, arguments) => searcher.own(call, arguments).await,
            Job::Served(call) if call.style == Style::HostedSearch => searcher.hosted(call).await,
            // A call that has waited comes from the client, which could have written anything.
            Job::Served(call)
                if self
                    .toolset
                    .find(&call.tool)
                    .is_none_or(|tool| self.removed.contains(&tool.name)) =>
            {
                Outcome {
                    style: call.style,
                    ..Outcome::error(
                        &call.id,
                        "This tool is no longer available. The call was not run.",
                    )
                }
            }
            Job::Served(call) => self.connected.call(call).await,
        }
    }
}

impl Progress {
    fn show(&mut self, part: Part) {
        self.reply.show(&part);
        self.shown.push(part);
    }

    fn receive(&mut self, Arrival { mut part, is_shown }: Arrival, judge: &Judge<'_>) {
        let at = self.round.len();
        let verdict = part.call().filter(|_| !is_shown).map(|call| match judge.verdict(call) {
            Verdict::Lacking(_, call) if self.retries >= RETRIES => Verdict::Show(call),
            verdict => verdict,
        });
        match (verdict, part.call_mut()) {
            (Some(Verdict::Show(call)), _) => {
                self.jobs.extend(call.style.is_served().then(|| (at, Job::Served(call.clone()))));
                self.show(part.with_call(call));
            }
            (Some(Verdict::Search(arguments)), Some(call)) => {
                call.is_hidden = true;
                self.jobs.push((at, Job::OwnSearch(call.clone(), arguments)));
            }
            (Some(Verdict::Refuse(why) | Verdict::Lacking(why, _)), Some(call)) => {
                (call.is_hidden, call.answer) = (true, Some(Outcome::error(&call.id, why)));
            }
            _ if is_shown => self.shown.push(part.clone()),
            _ => self.show(part.clone()),
        }
        self.round.push(part);
    }
}
