//! The items of one round, told apart however a backend numbers them. llama.cpp sends no index,
//! Ollama repeats one, and vLLM changes ids at the end.

use std::collections::VecDeque;

use toolscout_json::{Object, Raw};

use super::read;
use crate::Part;
use crate::dialect::{Arrival, members, string};

#[derive(Default)]
pub(super) struct Items {
    /// In the order of their first mention.
    all: Vec<Item>,
    /// The places of those that have not been given out.
    waiting: VecDeque<usize>,
}

struct Item {
    index: Option<u64>,
    ids: [String; 2],
    kind: String,
    name: String,
    /// Its index for the client, unless it is held back until it is whole.
    shown_at: Option<usize>,
    whole: Option<String>,
    /// Whether the final response has been found to have it.
    is_confirmed: bool,
}

fn ids(item: &Object<'_>) -> [String; 2] {
    [string(item, "call_id"), string(item, "id")]
}

impl Item {
    fn has_id(&self, id: &str) -> bool {
        !id.is_empty() && self.ids.iter().any(|own| own == id)
    }
}

impl Items {
    pub fn add(&mut self, index: Option<u64>, item: &Object<'_>, shown_at: Option<usize>) -> usize {
        let (kind, name) = (string(item, "type"), string(item, "name"));
        self.waiting.push_back(self.all.len());
        self.all.push(Item {
            index,
            ids: ids(item),
            kind,
            name,
            shown_at,
            whole: None,
            is_confirmed: false,
        });
        self.all.len() - 1
    }

    pub fn holds_one_back(&self) -> bool {
        self.waiting.iter().any(|&at| self.all[at].shown_at.is_none())
    }

    /// The client's index of the item that a delta is for.
    pub fn shown_at(&self, index: Option<u64>, id: &str) -> Option<usize> {
        let open = || {
            self.waiting.iter().rev().map(|&at| &self.all[at]).filter(|item| item.whole.is_none())
        };
        let by_index = || open().find(|item| index.is_some() && item.index == index);
        open().find(|item| item.has_id(id)).or_else(by_index).or_else(|| open().next())?.shown_at
    }

    /// The first item among `places` that is `item` by an id, or else by what it is.
    fn find(
        &self,
        places: impl Iterator<Item = usize> + Clone,
        item: &Object<'_>,
    ) -> Option<usize> {
        let (ids, kind, name) = (ids(item), string(item, "type"), string(item, "name"));
        let alike = || places.clone().filter(|&at| self.all[at].kind == kind);
        let by_id = alike().find(|&at| ids.iter().any(|id| self.all[at].has_id(id)));
        by_id.or_else(|| alike().find(|&at| [name.as_str(), ""].contains(&&*self.all[at].name)))
    }

    /// Takes an item that is done. Returns its index for the client, if it has one.
    pub fn complete(&mut self, json: Raw<'_>) -> Option<usize> {
        let item = json.as_object().unwrap_or_default();
        let open = self.waiting.iter().copied().filter(|&at| self.all[at].whole.is_none());
        let at = self.find(open, &item).unwrap_or_else(|| self.add(None, &item, None));
        self.all[at].whole = Some(json.to_string());
        self.all[at].shown_at
    }

    /// The same for an item of the final response, unless it was done before.
    pub fn confirm(&mut self, json: Raw<'_>) -> Option<usize> {
        let item = json.as_object().unwrap_or_default();
        let unconfirmed = (0..self.all.len()).filter(|&at| !self.all[at].is_confirmed);
        let at = self.find(unconfirmed, &item).unwrap_or_else(|| self.add(None, &item, None));
        let known = &mut self.all[at];
        known.is_confirmed = true;
        known.whole.is_none().then(|| known.whole = Some(json.to_string())).and(known.shown_at)
    }

    /// The items that are whole, as far as all before them are.
    pub fn take_ready(&mut self) -> Vec<Arrival> {
        let count = self.waiting.iter().take_while(|&&at| self.all[at].whole.is_some()).count();
        self.take(count)
    }

    /// The rest of those that are whole, and whether one that the client lacks is not.
    pub fn finish(mut self) -> (Vec<Arrival>, bool) {
        let is_lost = |item: &Item| item.whole.is_none() && item.shown_at.is_none();
        (self.take(self.waiting.len()), self.all.iter().any(is_lost))
    }

    fn take(&mut self, count: usize) -> Vec<Arrival> {
        let arrival = |at: usize| {
            let json = self.all[at].whole.as_ref()?;
            let part = Part::read(read::plain(&members(json)).1, json);
            Some(Arrival { part, is_shown: self.all[at].shown_at.is_some() })
        };
        self.waiting.drain(..count).filter_map(arrival).collect()
    }
}
