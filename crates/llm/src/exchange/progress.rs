//! One response in the making: reads each round, and sorts its calls into the client's and ours.

use std::time::Duration;

use futures_util::StreamExt;
use reqwest::Response;

use super::Sink;
use super::judge::{Judge, Verdict};
use crate::dialect::{Arrival, Reply};
use crate::history::{History, Round};
use crate::toolset::Toolset;
use crate::{Call, Failure, Kind, Link, Outcome, Part, Style};

/// How often in one response a call goes back to the model for arguments that it lacks.
const RETRIES: usize = 2;

/// How long the end of a stream may follow its last event, if its connection is to be used again.
const DRAIN_TIME: Duration = Duration::from_secs(1);

pub(super) struct Progress {
    pub reply: Box<dyn Reply>,
    pub history: History,
    /// What the client has been shown, and where in that this round starts.
    pub shown: Vec<Part>,
    round_start: usize,
    round: Round,
    /// The calls that are ours to run, with their places in `round`.
    jobs: Vec<(usize, Job)>,
    retries: usize,
    has_lacking_call: bool,
    /// Whether a call of the latest round was refused.
    pub has_refusals: bool,
    pub is_first_round: bool,
    pub is_open: bool,
    /// Whether the client has events of this round.
    has_streamed: bool,
}

pub(super) enum Job {
    /// With its arguments, which the wrapper may have held.
    OwnSearch(Call, String),
    Served(Call),
}

impl Job {
    pub fn is_hosted_search(&self) -> bool {
        matches!(self, Self::Served(call) if call.style == Style::HostedSearch)
    }
}

impl Progress {
    /// `results` are those of calls that have waited for this response.
    pub fn new(reply: Box<dyn Reply>, history: History, results: Vec<Part>) -> Self {
        let mut progress = Self {
            reply,
            history,
            shown: Vec::new(),
            round_start: results.len(),
            round: Vec::new(),
            jobs: Vec::new(),
            retries: 0,
            has_lacking_call: false,
            has_refusals: false,
            is_first_round: true,
            is_open: false,
            has_streamed: false,
        };
        for part in results {
            progress.history.open_with(part.clone());
            progress.show(part);
        }
        progress
    }

    /// Whether a server has been sent a call, whose result must then reach the client.
    pub fn has_acted(&self) -> bool {
        let is_result =
            |part: &Part| matches!(&part.kind, Kind::Outcome(it) if it.style == Style::Connector);
        self.shown.iter().any(is_result)
    }

    pub fn is_between_rounds(&self) -> bool {
        !self.has_streamed && self.round.is_empty()
    }

    pub fn is_clients_turn(&self) -> bool {
        let mut calls = self.shown[self.round_start..].iter().filter_map(Part::call);
        calls.any(|call| !call.style.is_served())
    }

    /// Returns whether the backend cut the round off.
    pub async fn read_round(
        &mut self,
        response: Response,
        judge: &Judge<'_>,
        link: &Link,
        sink: &mut impl Sink,
    ) -> Result<bool, Failure> {
        self.has_refusals = false;
        if !std::mem::replace(&mut self.is_open, true) {
            sink.open(response.headers());
        }
        if Link::is_stream(&response) {
            self.read_stream(response, judge, link, sink).await?;
        } else {
            let body = link.body(response).await?;
            for part in self.reply.read_whole(str::from_utf8(&body).map_err(Failure::broken)?)? {
                self.receive(Arrival { part, is_shown: false }, judge);
            }
        }
        let (arrivals, is_cut) = self.reply.end_round()?;
        arrivals.into_iter().for_each(|arrival| self.receive(arrival, judge));
        Ok(is_cut)
    }

    async fn read_stream(
        &mut self,
        response: Response,
        judge: &Judge<'_>,
        link: &Link,
        sink: &mut impl Sink,
    ) -> Result<(), Failure> {
        let (mut events, mut bytes) = (toolscout_http::events(response, link.message_bytes()), 0);
        while !self.reply.has_ended()
            && let Some(event) = events.next().await
        {
            let data = event.map_err(Failure::broken)?.data;
            let Some(data) = data.filter(|data| !data.trim().is_empty()) else { continue };
            bytes += data.len();
            link.check_size(bytes)?;
            for arrival in self.reply.read_event(&data, &|name| judge.passes(name))? {
                self.receive(arrival, judge);
            }
            let ready = self.reply.take_events();
            self.has_streamed |= !ready.is_empty();
            sink.send(ready).await;
        }
        tokio::spawn(tokio::time::timeout(DRAIN_TIME, async move { events.next().await }));
        Ok(())
    }

    fn show(&mut self, part: Part) {
        self.reply.show(&part);
        self.shown.push(part);
    }

    fn receive(&mut self, Arrival { mut part, is_shown }: Arrival, judge: &Judge<'_>) {
        let at = self.round.len();
        // Backends write no arguments as an empty string, and then refuse that in a history.
        let is_blank =
            |call: &&mut Call| call.style == Style::Function && call.arguments.trim().is_empty();
        if let Some(call) = part.call_mut().filter(is_blank) {
            call.arguments = "{}".into();
        }
        let verdict = part.call().filter(|_| !is_shown).map(|call| match judge.verdict(call) {
            Verdict::Lacking(_, call) if self.retries >= RETRIES => Verdict::Show(call),
            verdict => verdict,
        });
        self.has_lacking_call |= matches!(verdict, Some(Verdict::Lacking(..)));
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
                self.has_refusals = true;
            }
            _ if is_shown => self.shown.push(part.clone()),
            _ => self.show(part.clone()),
        }
        self.round.push(part);
    }

    /// The work of this round, less the served calls if those wait for the next request.
    pub fn take_jobs(&mut self, delays_served: bool) -> Vec<(usize, Job)> {
        let mut jobs = std::mem::take(&mut self.jobs);
        jobs.retain(|(_, job)| !(delays_served && matches!(job, Job::Served(_))));
        jobs
    }

    /// Adds the round to the history, with the outcomes of its jobs. Returns whether it has calls.
    pub fn close_round(
        &mut self,
        finished: impl Iterator<Item = ((usize, Job), Outcome)>,
        toolset: &Toolset,
    ) -> bool {
        let mut round = std::mem::take(&mut self.round);
        // The calls of one round are one attempt.
        self.retries += usize::from(std::mem::take(&mut self.has_lacking_call));
        for ((at, job), outcome) in finished {
            if matches!(job, Job::Served(_)) {
                self.show(Part::new(Kind::Outcome(outcome.clone())));
            }
            if let Some(call) = round[at].call_mut() {
                call.answer = Some(outcome);
            }
        }
        let has_calls = round.iter().any(|part| part.call().is_some());
        self.history.extend(round, &self.shown[self.round_start..], toolset);
        (self.round_start, self.is_first_round, self.has_streamed) =
            (self.shown.len(), false, false);
        has_calls
    }
}
