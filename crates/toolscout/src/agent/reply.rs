//! Gets one reply from the model. No tool runs in here, so a request is always safe to repeat.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use toolscout_json::Object;
use toolscout_llm::{
    Dialect, Done, Exchange, Failure, Load, Message as Said, Part, Request, Role, Sink,
    estimate_input_tokens,
};

use super::conversation::Run;
use super::{failures, layout};
use crate::{Error, Message};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Work,
    /// The model may call nothing, and its text is not for the user.
    Summary,
}

/// A request, apart from the way in which its found tools are loaded.
struct Draft<'a> {
    history: &'a [Said],
    system: String,
    body: String,
}

struct Listener<'a> {
    run: &'a Run<'a>,
    shows_text: bool,
    heard: &'a Notify,
}

impl Run<'_> {
    /// Summarises first if the history nears the window, and also if the backend says so.
    pub async fn next_reply(&mut self) -> Result<Done, Error> {
        let mut estimate = self.estimate().await?;
        let size = self.size(estimate);
        let has_compacted = size >= self.compaction_threshold() && self.compact(size).await?;
        if has_compacted {
            estimate = self.estimate().await?;
        }
        let history = self.state.history.clone();
        let reply = match self.ask(&history, Purpose::Work).await {
            Err(Error::ContextFull(_)) if !has_compacted && self.compact_anyway(size).await? => {
                estimate = self.estimate().await?;
                self.ask(&self.state.history.clone(), Purpose::Work).await?
            }
            outcome => outcome?,
        };
        let counted = usize::try_from(reply.last_usage.input_tokens()).unwrap_or(usize::MAX);
        self.state.measured = (counted > 0).then_some((counted, estimate));
        Ok(reply)
    }

    /// The backend's own count, and our estimate of only what has been added since.
    fn size(&self, estimate: usize) -> usize {
        let (counted, estimated) = self.state.measured.unwrap_or_default();
        counted.saturating_add(estimate).saturating_sub(estimated)
    }

    async fn estimate(&self) -> Result<usize, Error> {
        let draft = self.draft(&self.state.history, Purpose::Work);
        let exchange = self.exchange(&draft, self.state.load).await;
        Ok(estimate_input_tokens(&exchange.map_err(|failure| self.error(&failure))?.first_body()))
    }

    pub async fn ask(&mut self, history: &[Said], purpose: Purpose) -> Result<Done, Error> {
        let draft = self.draft(history, purpose);
        let (mut load, mut retries) = (self.state.load, 0);
        loop {
            let failure = match self.attempt(&draft, load, purpose).await {
                Ok(reply) => {
                    self.state.load = load;
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let has_references = load == Load::Native && layout::loads(history).next().is_some();
            let delay = if has_references && failures::is_about_form(&failure) {
                load = Load::Wrap;
                Some(std::time::Duration::ZERO)
            } else {
                retries += 1;
                failures::delay_after(&failure, retries - 1)
                    .filter(|_| retries <= self.agent.behaviour.max_retries)
            };
            let delay = delay.ok_or_else(|| self.error(&failure))?;
            let reason = self.agent.endpoint.describe(&failure);
            self.emitter.emit(Message::Retry { delay, reason }).await;
            sleep(delay).await;
        }
    }

    fn draft<'a>(&self, history: &'a [Said], purpose: Purpose) -> Draft<'a> {
        let system = self.layout.system_prompt(self.agent);
        Draft { history, body: self.agent.endpoint.body(&system, purpose == Purpose::Work), system }
    }

    async fn exchange<'a>(
        &'a self,
        draft: &'a Draft<'_>,
        load: Load,
    ) -> Result<Exchange<'a>, Failure> {
        let dialect = self.agent.endpoint.dialect;
        let system = (dialect == Dialect::Chat && !draft.system.is_empty())
            .then(|| Said::new(Role::System, vec![Part::text(&draft.system)]));
        let messages = system.into_iter().chain(draft.history.iter().cloned()).collect();
        let mut request = Request::new(dialect, Object::trusted(&draft.body), messages);
        (request.may_defer, request.expects_tools) = (false, self.layout.defers);
        request.more_tools = self.layout.tools(self.agent, draft.history);
        self.agent.bridge.exchange(request, load, &self.state.id.to_le_bytes()).await
    }

    async fn attempt(
        &self,
        draft: &Draft<'_>,
        load: Load,
        purpose: Purpose,
    ) -> Result<Done, Failure> {
        let (exchange, heard) = (self.exchange(draft, load).await?, Notify::new());
        let shows_text = self.agent.behaviour.includes_deltas && purpose == Purpose::Work;
        let mut listener = Listener { run: self, shows_text, heard: &heard };
        let limit = self.agent.silence;
        let silence = async { while timeout(limit, heard.notified()).await.is_ok() {} };
        tokio::select! {
            biased;
            reply = exchange.run(&self.agent.endpoint.link, &mut listener) => reply,
            () = silence => {
                let why = format!("the backend was silent for {limit:?} (API_TIMEOUT_MS)");
                Err(Failure::new(StatusCode::GATEWAY_TIMEOUT, why))
            }
        }
    }

    fn error(&self, failure: &Failure) -> Error {
        let message = self.agent.endpoint.describe(failure);
        if failures::is_about_length(failure) {
            return Error::ContextFull(message);
        }
        let status = matches!(failure, Failure::Refused(_)).then(|| failure.status().as_u16());
        Error::Backend { status, message }
    }
}

impl Sink for Listener<'_> {
    fn open(&mut self, _: &HeaderMap) {
        self.heard.notify_one();
    }

    async fn send(&mut self, events: String) {
        let text = self.shows_text.then(|| self.run.agent.endpoint.text_in(&events));
        self.heard.notify_one();
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.run.emitter.emit(Message::TextDelta(text)).await;
            // The time that the reader took was no silence of the backend's.
            self.heard.notify_one();
        }
    }
}
