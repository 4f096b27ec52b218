//! Thinking that is bound to its prefix, and what has to go with it.

use toolscout_json::{Object, Raw};

use crate::request::replaced;
use crate::{Kind, Part};

/// Where each dialect's thinking has what only its backend can check.
const SEALS: [&str; 3] = ["signature", "encrypted_content", "data"];

/// OpenAI refuses an item with one of these ids once the reasoning before it has gone.
const ITEM_IDS: [&str; 3] = ["fc_", "msg_", "ctc_"];

/// Plain thoughts fit any prefix, and some backends demand them back.
pub(super) fn is_signed(part: &Part) -> bool {
    let has_seal = |object: &Object<'_>| {
        SEALS.iter().any(|key| object.str(key).is_some_and(|seal| !seal.is_empty()))
    };
    part.is_thinking()
        && Object::parse(&part.json).is_ok_and(|thinking| {
            let mut inner = thinking
                .iter()
                .filter_map(|(_, value)| value.as_array())
                .flatten()
                .filter_map(Raw::as_object);
            inner.any(|block| has_seal(&block)) || has_seal(&thinking)
        })
}

/// Drops the thinking that `goes` from a round's `parts`.
pub(super) fn drop_from(parts: &mut Vec<Part>, goes: impl Fn(&Part) -> bool) {
    if parts.extract_if(.., |part| goes(part)).count() > 0 {
        parts.iter_mut().for_each(forget_item_id);
    }
}

pub(super) fn forget_item_id(part: &mut Part) {
    let item = Object::parse(&part.json).unwrap_or_default();
    if item.str("id").is_some_and(|id| ITEM_IDS.iter().any(|prefix| id.starts_with(prefix))) {
        part.json = replaced(&item, &[("id", None)]);
    }
}

/// Whether a turn thinks anew after it has spoken or thought, as it does after a hidden round.
pub(super) fn comes_twice(parts: &[&Part]) -> bool {
    let said = parts.iter().filter(|part| !matches!(part.kind, Kind::Fields));
    said.skip(1).any(|part| part.is_thinking())
}

/// Some Chat backends refuse a call without thoughts, in a conversation that has them.
pub(super) fn for_replay(parts: &[&Part]) -> Option<Part> {
    const KEY: &str = "reasoning_content";
    let has_them = |part: &&Part| {
        part.is_thinking() && Object::parse(&part.json).is_ok_and(|it| it.get(KEY).is_some())
    };
    parts
        .iter()
        .any(has_them)
        .then(|| Part::read(Kind::Thinking, format!(r#"{{"{KEY}":"I need these tools."}}"#)))
}
