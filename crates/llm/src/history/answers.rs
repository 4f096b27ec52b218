//! Joins each call that toolscout served with its result, which may stand a turn later.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::{Call, Kind, Message, Role};

/// Copies each served result into its call. The result's part stays, as the end of a round.
pub(crate) fn pair(messages: &mut [Message]) {
    let mut waiting = HashMap::<String, VecDeque<(usize, usize)>>::default();
    for message in 0..messages.len() {
        for part in 0..messages[message].parts.len() {
            match &messages[message].parts[part].kind {
                Kind::Call(call) if call.style.is_served() => {
                    waiting.entry(call.id.clone()).or_default().push_back((message, part));
                }
                Kind::Outcome(outcome) if outcome.style.is_served() => {
                    let answer = Some(outcome.clone());
                    let place = waiting.get_mut(&outcome.id).and_then(VecDeque::pop_front);
                    if let Some(call) =
                        place.and_then(|(message, part)| messages[message].parts[part].call_mut())
                    {
                        call.answer = answer;
                    }
                }
                _ => {}
            }
        }
    }
}

/// The served calls that have waited for this request: those of the last turn, unless the user
/// has moved on from it.
pub(crate) fn due(messages: &mut [Message]) -> Vec<&mut Call> {
    let end =
        messages.iter().rposition(|message| message.role == Role::Model).map_or(0, |at| at + 1);
    let (before, after) = messages.split_at_mut(end);
    let from_user = || after.iter().filter(|message| message.role == Role::User);
    let has_results = from_user()
        .flat_map(|message| &message.parts)
        .any(|part| matches!(part.kind, Kind::Outcome(_)));
    if from_user().next().is_some() && !has_results {
        return Vec::new();
    }
    let start =
        before.iter().rposition(|message| message.role != Role::Model).map_or(0, |at| at + 1);
    let parts = before[start..].iter_mut().flat_map(|message| &mut message.parts);
    parts
        .filter_map(|part| part.call_mut())
        .filter(|call| call.style.is_served() && call.answer.is_none())
        .collect()
}
