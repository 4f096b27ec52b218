//! The client's history as the backend must see it: each request extends the last one and its reply.

mod answers;
mod memory;
mod thinking;
mod trail;
mod turn;

pub(crate) use answers::{due, pair};
use blake3::Hash;
pub(crate) use memory::Memory;
use memory::{Lineage, Record};
use toolscout_json::ObjectWriter;
pub(crate) use trail::Trail;

use crate::dialect::marker;
use crate::toolset::{Loaded, Toolset};
use crate::{Kind, Message, Part, Role};

/// One reply of the backend's. The calls that the client does not answer carry their results.
pub(crate) type Round = Vec<Part>;

pub(crate) struct History {
    pub messages: Vec<Message>,
    pub loaded: Loaded,
    trail: Trail,
    lineage: Lineage,
    /// How many of the first messages have lost their signed thinking.
    purged: usize,
    /// The turn that the reply will be, or will go on with.
    open: OpenTurn,
}

#[derive(Default)]
struct OpenTurn {
    /// In the client's form.
    shown: Vec<Part>,
    record: Record,
}

impl History {
    pub fn rebuild(sent: &[Message], toolset: &Toolset, memory: &Memory, trail: Trail) -> Self {
        let mut history = Self {
            messages: Vec::with_capacity(sent.len()),
            loaded: Loaded::default(),
            trail,
            lineage: Lineage::default(),
            purged: 0,
            open: OpenTurn::default(),
        };
        let is_model = |message: &Message| message.role == Role::Model;
        let mut runs = sent.chunk_by(|one, next| is_model(one) == is_model(next)).peekable();
        while let Some(run) = runs.next() {
            if !run.iter().all(is_model) {
                run.iter().for_each(|message| history.add_client(message, toolset));
                history.open.record.lineage = history.lineage;
            } else if runs.peek().is_some() {
                history.add_turn(run, toolset, memory);
            } else {
                // After a pause or a prefill, the client joins the reply to this turn.
                let before = history.trail.clone();
                history.open.record = history.add_turn(run, toolset, memory);
                history.open.shown = run.iter().flat_map(|message| message.parts.clone()).collect();
                history.trail = before;
            }
        }
        history
    }

    fn add_client(&mut self, message: &Message, toolset: &Toolset) {
        self.trail.pass_client(message);
        let is_plain = |part: &Part| match &part.kind {
            Kind::Outcome(outcome) => outcome.style.is_plain() && outcome.loads.is_empty(),
            kind => !matches!(kind, Kind::Added(_) | Kind::Removed(_)),
        };
        if message.parts.iter().all(is_plain) {
            return self.messages.push(message.clone());
        }
        let mut parts = Vec::new();
        for part in &message.parts {
            let kinds = match &part.kind {
                Kind::Outcome(outcome) if !is_plain(part) => {
                    vec![Kind::Outcome(toolset.delivered(outcome.clone(), &mut self.loaded))]
                }
                Kind::Added(targets) => toolset.changed(true, targets, &mut self.loaded),
                Kind::Removed(targets) => toolset.changed(false, targets, &mut self.loaded),
                _ => {
                    parts.push(part.clone());
                    continue;
                }
            };
            // A result keeps its cache breakpoint by itself.
            let marker = marker(&part.json).filter(|_| message.role == Role::System);
            let json =
                marker.map(|marker| ObjectWriter::new().raw("cache_control", marker).finish());
            parts.extend(
                kinds.into_iter().map(|kind| Part::read(kind, json.as_deref().unwrap_or_default())),
            );
        }
        self.messages.push(Message::new(message.role, parts));
    }

    /// Adds a turn of the model's, and returns what there is to remember of it.
    fn add_turn(&mut self, run: &[Message], toolset: &Toolset, memory: &Memory) -> Record {
        let parts: Vec<_> = run.iter().flat_map(|message| &message.parts).collect();
        let key = self.trail.pass_model(parts.iter().copied());
        let known = memory.recall(key);
        let mut record = Record::default();
        if known.as_ref().is_some_and(|known| known.follows_purge) {
            record.follows_purge = true;
            self.drop_thinking();
            self.lineage = known.as_ref().map(|known| known.lineage).unwrap_or_default();
        }
        record.lineage = self.lineage;
        let replay = known
            .is_none()
            .then(|| turn::replayed_search(&parts, toolset, &self.loaded, &replay_id(key)))
            .flatten();
        let thinking_fits = match &known {
            Some(known) => known.lineage == self.lineage,
            // Whoever served this turn cannot have known what we have added to earlier ones.
            None => {
                self.lineage.is_untouched()
                    && replay.is_none()
                    && !(toolset.search.is_some() && thinking::comes_twice(&parts))
            }
        };
        let loses_thinking = !thinking_fits && parts.iter().any(|part| thinking::is_signed(part));
        record.is_private =
            replay.is_some() || known.as_ref().is_some_and(|known| known.is_private);
        for (is_so, what) in
            [(record.is_private, "private"), (replay.is_some(), "replay"), (loses_thinking, "drop")]
        {
            if is_so {
                self.lineage.note(what, key);
            }
        }

        let recalled = known.filter(|known| !known.rounds.is_empty());
        let is_verbatim = recalled.is_none()
            && replay.is_none()
            && !loses_thinking
            && turn::is_plain(&parts, toolset);
        record.rounds.extend(replay);
        record.rounds.extend(match &recalled {
            Some(known) => turn::recalled(known, &parts, toolset),
            None => turn::rebuilt(&parts, toolset),
        });
        if loses_thinking {
            record
                .rounds
                .iter_mut()
                .for_each(|round| thinking::drop_from(round, thinking::is_signed));
        }
        if is_verbatim {
            self.messages.extend_from_slice(run);
        } else {
            record.rounds.iter().for_each(|round| self.add_round(round, toolset));
        }
        self.note_calls(parts.into_iter(), toolset);
        record
    }

    /// A tool that has been called counts as loaded, though compaction took its reference.
    fn note_calls<'a>(&mut self, shown: impl Iterator<Item = &'a Part>, toolset: &Toolset) {
        for tool in shown.filter_map(|part| toolset.find(&part.call()?.tool)) {
            self.loaded.insert(tool);
        }
    }

    fn add_round(&mut self, round: &Round, toolset: &Toolset) {
        let mut results = Vec::new();
        for (call, answer) in round
            .iter()
            .filter_map(Part::call)
            .filter_map(|call| Some((call, call.answer.clone()?)))
        {
            let answer = crate::Outcome { id: call.id.clone(), ..answer };
            results.push(Part::new(Kind::Outcome(toolset.delivered(answer, &mut self.loaded))));
        }
        if round.iter().any(|part| !matches!(part.kind, Kind::Fields)) {
            self.messages.push(Message::new(Role::Model, round.clone()));
        }
        self.messages.extend((!results.is_empty()).then(|| Message::new(Role::User, results)));
    }

    /// Adds a round that has just come, of which the client was `shown` these parts.
    pub fn extend(&mut self, round: Round, shown: &[Part], toolset: &Toolset) {
        let as_rebuilt = shown.iter().filter_map(Part::call).map(|call| toolset.lowered(call).tool);
        let as_made = round.iter().filter_map(Part::call).map(|call| call.tool.clone());
        self.open.record.is_private |= !as_made.eq(as_rebuilt);
        self.add_round(&round, toolset);
        self.note_calls(shown.iter(), toolset);
        self.open.record.rounds.push(round);
        self.open.shown.extend_from_slice(shown);
    }

    /// Notes a result that opens the reply. It is part of the turn, but of none of its rounds.
    pub fn open_with(&mut self, part: Part) {
        self.open.shown.push(part);
    }

    /// Whether the backend has been sent, or has made, a call of a tool that the client lacks.
    pub fn has_used_our_tools(&self, toolset: &Toolset) -> bool {
        let mut calls =
            self.messages.iter().flat_map(|message| &message.parts).filter_map(Part::call);
        calls.any(|call| {
            call.answer.is_some() || toolset.wrapper.as_deref() == Some(&call.tool.name)
        })
    }

    /// Drops all signed thinking so far, for good. Returns whether there was any.
    pub fn purge_thinking(&mut self) -> bool {
        let had_any = self.drop_thinking();
        let rounds = self.open.record.rounds.iter_mut();
        rounds.for_each(|round| thinking::drop_from(round, thinking::is_signed));
        self.open.record.follows_purge = true;
        self.open.record.lineage.note("purge", self.trail.clone().pass_model([].iter()));
        had_any
    }

    fn drop_thinking(&mut self) -> bool {
        let mut had_any = false;
        let fresh = &mut self.messages[self.purged..];
        for turn in fresh.chunk_by_mut(|one, next| one.role == next.role) {
            if turn.iter().flat_map(|message| &message.parts).any(thinking::is_signed) {
                had_any = true;
                for message in turn {
                    message.parts.retain(|part| !thinking::is_signed(part));
                    message.parts.iter_mut().for_each(thinking::forget_item_id);
                    message.source = None;
                }
            }
        }
        self.purged = self.messages.len();
        had_any
    }

    /// Keeps the reply for the request that will echo it.
    pub fn remember(mut self, toolset: &Toolset, memory: &Memory) {
        let OpenTurn { shown, mut record, .. } = self.open;
        let parts: Vec<_> = shown.iter().collect();
        if !record.is_private && turn::is_plain(&parts, toolset) {
            record.rounds.clear();
        } else {
            // The client moves its cache breakpoints on, so the next request says where they are.
            record.rounds.iter_mut().flatten().for_each(|part| turn::set_marker(part, None));
            record.shown_arguments =
                shown.iter().filter_map(Part::call).map(|call| call.arguments.clone()).collect();
        }
        memory.remember(self.trail.pass_model(shown.iter()), record);
    }
}

/// The same on every replica. Nine letters and digits suit the strictest chat template.
fn replay_id(turn: Hash) -> String {
    turn.to_hex()[..9].to_owned()
}
