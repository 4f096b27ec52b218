//! What the client cannot echo: the rounds behind a reply. Losing it costs only the prompt cache.

use std::sync::Arc;

use blake3::{Hash, Hasher};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::Round;
use crate::Part;

const MEMORY_BYTES: u64 = 64 << 20;
const DEAD_ENDS: usize = 65_536;

/// One of the model's turns, as the backend saw it.
#[derive(Default)]
pub(crate) struct Record {
    /// Empty if the client has the very same.
    pub rounds: Vec<Round>,
    /// The arguments of each call, as the client got them.
    pub shown_arguments: Vec<String>,
    /// Whether a proxy without this record would send the backend something else.
    pub is_private: bool,
    /// What we had done to the turns before it. Its thinking fits that prefix alone.
    pub lineage: Lineage,
    /// Whether the thinking before it was dropped, because the backend refused some of it.
    pub follows_purge: bool,
}

/// A hash of what was added to a history or taken from it, and `None` while that is nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Lineage(Option<Hash>);

impl Lineage {
    pub fn note(&mut self, what: &str, turn: Hash) {
        let before = self.0.unwrap_or(Hash::from_bytes([0; 32]));
        self.0 = Some(
            Hasher::new()
                .update(before.as_bytes())
                .update(what.as_bytes())
                .update(turn.as_bytes())
                .finalize(),
        );
    }

    pub fn is_untouched(self) -> bool {
        self.0.is_none()
    }
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Hash, Arc<Record>> for Bytes {
    fn weight(&self, _: &Hash, record: &Arc<Record>) -> u64 {
        let part = |part: &Part| {
            let answer = part.call().and_then(|call| call.answer.as_ref());
            let answer = answer.map_or(0, |it| {
                it.text.len()
                    + it.blocks.iter().map(String::len).sum::<usize>()
                    + 64 * it.loads.len()
            });
            size_of::<Part>() + 3 * part.json.len() + answer
        };
        256 + record.rounds.iter().flatten().map(part).sum::<usize>() as u64
    }
}

pub(crate) struct Memory {
    turns: Cache<Hash, Arc<Record>, Bytes>,
    /// The ids of responses that the backend has stored in a form that needs us.
    pub dead_ends: Cache<String, ()>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            turns: Cache::with_weighter(1024, MEMORY_BYTES, Bytes),
            dead_ends: Cache::new(DEAD_ENDS),
        }
    }
}

impl Memory {
    pub fn recall(&self, turn: Hash) -> Option<Arc<Record>> {
        self.turns.get(&turn)
    }

    pub fn remember(&self, turn: Hash, record: Record) {
        self.turns.insert(turn, Arc::new(record));
    }
}
