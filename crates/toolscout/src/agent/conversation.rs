use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use toolscout_llm::{Kind, Load, Message as Said, Part, Role};

use super::Shared;
use super::calls::CUT_OFF;
use super::layout::Layout;
use super::stream::Emitter;
use crate::{Answer, Error, Message, Query, Usage};

/// How many replies in a row may be cut off in the middle of a call.
const MAX_CUT_REPLIES: usize = 3;

/// A history that queries add to. Tools that were found in one stay usable in the next.
///
/// It stays sound when a query fails or is dropped: the model is told of each call that was
/// interrupted, and no call is repeated.
///
/// ```no_run
/// # async fn example(agent: toolscout::Agent) -> Result<(), toolscout::Error> {
/// let mut conversation = agent.conversation();
/// conversation.query("Find my latest order.").answer().await?;
/// println!("{}", conversation.query("Has it shipped?").answer().await?.text);
/// # Ok(()) }
/// ```
pub struct Conversation {
    agent: Arc<Shared>,
    layout: Option<Layout>,
    state: State,
}

pub(super) struct State {
    /// Keeps what the bridge remembers of it from other conversations.
    pub id: u64,
    pub history: Vec<Said>,
    pub load: Load,
    /// The last request's tokens by the backend's count, and by our estimate.
    pub measured: Option<(usize, usize)>,
}

/// One query in progress.
pub(super) struct Run<'a> {
    pub agent: &'a Shared,
    pub layout: &'a mut Layout,
    pub state: &'a mut State,
    pub emitter: &'a Emitter,
    pub prompt: &'a str,
    /// How many replies it has had.
    pub turns: usize,
    pub usage: Usage,
}

impl Conversation {
    pub(super) fn new(agent: Arc<Shared>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        let state = State { id, history: Vec::new(), load: agent.endpoint.load, measured: None };
        Self { agent, layout: None, state }
    }

    /// Runs the model on `prompt`, after all that has been said so far.
    pub fn query(&mut self, prompt: impl Into<String>) -> Query<'_> {
        let prompt = prompt.into();
        Query::new(|emitter| self.run(prompt, emitter))
    }

    pub(super) async fn run(&mut self, prompt: String, emitter: Emitter) -> Result<Answer, Error> {
        Error::check_runtime()?;
        if prompt.trim().is_empty() {
            return Err(Error::config("the prompt is empty"));
        }
        let Self { agent, layout, state } = self;
        let layout = match layout {
            Some(layout) => layout,
            None => layout.insert(Layout::decide(agent).await),
        };
        emitter.emit(layout.announcement(agent)).await;
        state.history.push(Said::new(Role::User, vec![Part::text(&prompt)]));
        let usage = Usage::default();
        Run { agent, layout, state, emitter: &emitter, prompt: &prompt, turns: 0, usage }
            .finish()
            .await
    }
}

impl Run<'_> {
    async fn finish(mut self) -> Result<Answer, Error> {
        let mut cut_replies = 0;
        while self.turns < self.agent.behaviour.max_turns {
            let reply = self.next_reply().await?;
            self.turns += 1;
            let text = text_of(&reply.parts);
            let calls = self.record(reply.parts);
            if !text.is_empty() {
                self.emitter.emit(Message::Text(text.clone())).await;
            }
            self.count(&reply.usage).await;
            if calls.is_empty() && !reply.is_unfinished {
                return Ok(Answer { text, turns: self.turns, usage: self.usage });
            }
            self.run_calls(&calls, reply.is_unfinished).await;
            cut_replies = if reply.is_unfinished { cut_replies + 1 } else { 0 };
            if calls.is_empty() && !reply.has_broken_call || cut_replies == MAX_CUT_REPLIES {
                return Err(Error::Unfinished);
            } else if calls.is_empty() {
                self.state.history.push(Said::new(Role::User, vec![Part::text(CUT_OFF)]));
            }
        }
        Err(Error::MaxTurns(self.turns))
    }

    pub async fn count(&mut self, usage: &toolscout_llm::Usage) {
        let usage =
            Usage { input_tokens: usage.input_tokens(), output_tokens: usage.output_tokens() };
        self.usage.add(usage);
        self.emitter.emit(Message::Usage(usage)).await;
    }
}

pub(super) fn text_of(parts: &[Part]) -> String {
    let texts = parts.iter().filter_map(|part| match &part.kind {
        Kind::Text(text) if !text.trim().is_empty() => Some(text.as_str()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n\n")
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation").finish_non_exhaustive()
    }
}
