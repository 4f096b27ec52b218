//! Replaces all but the last turn with a summary. The tools found before it go with their searches.

use toolscout_llm::{Kind, Message as Said, Part, Role};
use toolscout_search::estimate_tokens;

use super::conversation::{Run, text_of};
use super::reply::Purpose;
use crate::{Error, Message};

const THRESHOLD_PERCENT: usize = 80;

/// A summary must take at least this share of the window out, or every turn would ask for one.
const WORTHWHILE_PERCENT: usize = 5;
const TOKENS_PER_BLOCK: usize = 1600;

const REQUEST: &str = "Your context is nearly full, and the conversation so far will be replaced by \
    your summary of it. Write that summary now, and call no tool. Keep what you need to finish: what \
    the user asked for, each call that changed something, the facts and ids that you have learned, \
    and what is left to do.";
const SUMMARY_LEAD: &str = "Your own summary of the conversation so far:\n";
const TOOLS_NOTE: &str =
    "\n\nThe tools that you found before are out of your context. Search again for those you need.";

impl Run<'_> {
    pub fn compaction_threshold(&self) -> usize {
        let window = self.agent.context_window();
        let beside_reply = window.saturating_sub(self.agent.endpoint.max_tokens);
        (window / 100 * THRESHOLD_PERCENT).min(beside_reply).max(window / 2)
    }

    /// Returns whether it has, which it does only if that is worth a request.
    pub async fn compact(&mut self, tokens_before: usize) -> Result<bool, Error> {
        let (older, kept) = (self.older(), self.kept_prompt().map_or(0, estimate_tokens));
        let gain = older.iter().map(tokens).sum::<usize>().saturating_sub(kept);
        Ok(gain >= self.agent.context_window() / 100 * WORTHWHILE_PERCENT
            && self.compact_anyway(tokens_before).await?)
    }

    /// Returns whether it has. While there is room, a failed summary can wait for the next turn.
    pub async fn compact_anyway(&mut self, tokens_before: usize) -> Result<bool, Error> {
        let mut older = self.older().to_vec();
        let count = older.len();
        if older.iter().all(|said| said.role != Role::Model) {
            return Ok(false);
        }
        // It extends the last request, which has fitted and is in the backend's cache.
        older.push(Said::new(Role::User, vec![Part::text(REQUEST)]));
        let reply = self.ask(&older, Purpose::Summary).await?;
        self.count(&reply.usage).await;
        let summary = text_of(&reply.parts);
        // To go on from a part of a summary could repeat a call that has been made.
        if summary.is_empty()
            || reply.is_unfinished
            || reply.parts.iter().any(|part| part.call().is_some())
        {
            return match tokens_before < self.agent.context_window() {
                true => Ok(false),
                false => Err(Error::ContextFull("the model wrote no whole summary of it".into())),
            };
        }
        self.layout.describe(self.agent).await;
        let prompt = self.kept_prompt().map(|prompt| format!("{prompt}\n\n")).unwrap_or_default();
        let note = if self.layout.defers { TOOLS_NOTE } else { "" };
        let opening = Part::text([&prompt, SUMMARY_LEAD, &summary, note].concat());
        self.state.history.splice(..count, [Said::new(Role::User, vec![opening])]);
        self.state.measured = None;
        self.emitter.emit(Message::Compacted { tokens_before, summary }).await;
        Ok(true)
    }

    /// All before the model's last reply. It has not seen the results of that one yet.
    fn older(&self) -> &[Said] {
        let history = &self.state.history;
        &history[..history.iter().rposition(|said| said.role == Role::Model).unwrap_or(0)]
    }

    /// The task stays in the user's own words, unless it is still ahead or is itself the bulk.
    fn kept_prompt(&self) -> Option<&str> {
        let is_small = estimate_tokens(self.prompt) <= self.agent.context_window() / 4;
        (self.turns > 0 && is_small).then_some(self.prompt)
    }
}

fn tokens(said: &Said) -> usize {
    let of_part = |part: &Part| match &part.kind {
        Kind::Text(text) => estimate_tokens(text),
        Kind::Outcome(outcome) => {
            estimate_tokens(&outcome.text) + outcome.blocks.len() * TOKENS_PER_BLOCK
        }
        _ => estimate_tokens(part.json()),
    };
    said.parts.iter().map(of_part).sum()
}
