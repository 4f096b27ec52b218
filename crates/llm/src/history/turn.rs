//! One turn of the model's, from the client's form back to the rounds that the backend gave.

use serde_json::Value;
use toolscout_json::{Object, ObjectWriter};

use super::memory::Record;
use super::{Round, thinking};
use crate::dialect::marker;
use crate::request::replaced;
use crate::toolset::{Loaded, Toolset};
use crate::{Call, Kind, Outcome, Part, Style, Target};

const NOT_RUN: &str = "This call has no result: the conversation went on before it was run.";

/// The rounds that `parts` show by themselves. Each run of served results ends one.
pub(super) fn rebuilt(parts: &[&Part], toolset: &Toolset) -> Vec<Round> {
    let is_result = |part: &&Part| matches!(part.kind, Kind::Outcome(_));
    let lowered = |part: &&Part| match part.call() {
        Some(call) => part.with_call(toolset.lowered(&answered(call))),
        None => (*part).clone(),
    };
    let rounds = parts.split(is_result).filter(|round| !round.is_empty());
    rounds.map(|round| round.iter().map(lowered).collect()).collect()
}

/// Every call keeps exactly one result.
fn answered(call: &Call) -> Call {
    let missing = || call.style.is_served().then(|| Outcome::error(&call.id, NOT_RUN));
    Call { answer: call.answer.clone().or_else(missing), ..call.clone() }
}

/// Whether the backend can be sent `parts` as the client wrote them.
pub(super) fn is_plain(parts: &[&Part], toolset: &Toolset) -> bool {
    parts.iter().all(|part| match &part.kind {
        Kind::Call(call) => call.style.is_plain() && toolset.lowered(call).tool == call.tool,
        kind => !matches!(kind, Kind::Outcome(_)),
    })
}

/// The rounds of `record`, with whatever the client has changed in its `parts` since.
pub(super) fn recalled(record: &Record, parts: &[&Part], toolset: &Toolset) -> Vec<Round> {
    let mut rounds = record.rounds.clone();
    let ours =
        rounds.iter_mut().flatten().filter_map(Part::call_mut).filter(|call| !call.is_hidden);
    let theirs = parts.iter().filter_map(|part| part.call());
    for ((call, echo), shown) in ours.zip(theirs).zip(&record.shown_arguments) {
        if !is_same_json(&echo.arguments, shown) {
            *call = Call { id: call.id.clone(), ..toolset.lowered(echo) };
        }
        call.answer = answered(echo).answer;
    }
    if !parts.iter().any(|part| part.is_thinking()) {
        rounds.iter_mut().for_each(|round| thinking::drop_from(round, Part::is_thinking));
    }
    // A result keeps its cache breakpoint by itself.
    let said = parts.iter().filter(|part| !matches!(part.kind, Kind::Outcome(_)));
    let marker = said.rev().find_map(|part| marker(&part.json));
    let last = rounds
        .iter_mut()
        .flatten()
        .rev()
        .find(|part| !matches!(part.kind, Kind::Thinking | Kind::Fields));
    if let Some((marker, part)) = marker.zip(last) {
        set_marker(part, Some(&marker));
    }
    rounds
}

pub(super) fn set_marker(part: &mut Part, new: Option<&str>) {
    if marker(&part.json).as_deref() != new {
        let members = Object::parse(&part.json).unwrap_or_default();
        part.json = replaced(&members, &[("cache_control", new)]);
    }
}

fn is_same_json(one: &str, other: &str) -> bool {
    let value = |text| serde_json::from_str::<Value>(text).ok();
    one == other || value(one).is_some_and(|one| Some(one) == value(other))
}

/// A `select:` of the tools that `parts` call although no search that we know of has found them.
pub(super) fn replayed_search(
    parts: &[&Part],
    toolset: &Toolset,
    loaded: &Loaded,
    id: &str,
) -> Option<Round> {
    let search = toolset.search.as_ref()?;
    let called = parts.iter().filter_map(|part| toolset.find(&part.call()?.tool));
    let mut names = Vec::new();
    for tool in called.filter(|tool| tool.is_deferred && !loaded.contains(tool)) {
        if !names.contains(&&*tool.name) {
            names.push(&tool.name);
        }
    }
    let loads: Vec<_> = names.iter().map(|&name| Target::named(name)).collect();
    let call = Call {
        id: id.to_owned(),
        tool: Target::named(&**search),
        arguments: ObjectWriter::new()
            .string("query", &format!("select:{}", names.join(",")))
            .finish(),
        style: Style::Function,
        is_hidden: true,
        answer: Some(Outcome { loads, ..Outcome::new(id, "") }),
    };
    let round = thinking::for_replay(parts).into_iter().chain([Part::new(Kind::Call(call))]);
    (!names.is_empty()).then(|| round.collect())
}
