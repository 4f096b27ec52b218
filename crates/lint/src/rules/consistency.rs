//! Names that break the pattern of their server's others.

use std::collections::BTreeMap;

use toolscout_search::Server;

use crate::subject::quoted;
use crate::vocabulary::is_verb;
use crate::{Findings, Rule, Subject};

/// This many names make a pattern, or a second family that is meant.
const FAMILY: usize = 3;

pub(super) fn check(server: &Server, tools: &[Subject], findings: &mut Findings<'_>) {
    let prefixes = group(tools, |tool| Some(prefix(tool.name()).to_lowercase()));
    if let Some((usual, count)) = majority(&prefixes)
        && count >= FAMILY
        && count as f64 >= share_needed(server, usual) * tools.len() as f64
        && prefixes[usual][0].name_terms.first().is_some_and(|term| !is_verb(term))
    {
        let message = format!("{count} of {} names start with {}", tools.len(), quoted(usual));
        for tool in prefixes.values().filter(|family| family.len() < FAMILY).flatten() {
            findings.on(tool, Rule::InconsistentPrefix, &message);
        }
    }

    let cases = group(tools, |tool| case(tool.name()));
    if let Some((usual, count)) = majority(&cases) {
        for (case, tools) in cases.iter().filter(|(case, _)| *case != usual) {
            let others = if count == 1 { "another is".into() } else { format!("{count} are") };
            let message = format!("this name is in {case}, while {others} in {usual}");
            tools.iter().for_each(|tool| findings.on(tool, Rule::InconsistentCase, &message));
        }
    }
}

/// Another word than the server's name may only be the largest of several topics.
fn share_needed(server: &Server, prefix: &str) -> f64 {
    if server.name.to_lowercase().contains(prefix) { 0.6 } else { 0.75 }
}

fn group<K: Ord>(
    tools: &[Subject],
    key: impl Fn(&Subject) -> Option<K>,
) -> BTreeMap<K, Vec<&Subject>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for (key, tool) in tools.iter().filter_map(|tool| Some((key(tool)?, tool))) {
        groups.entry(key).or_default().push(tool);
    }
    groups
}

fn majority<'a, K>(groups: &'a BTreeMap<K, Vec<&Subject>>) -> Option<(&'a K, usize)> {
    groups.iter().map(|(key, tools)| (key, tools.len())).max_by_key(|&(_, count)| count)
}

/// The first word of `name`.
fn prefix(name: &str) -> &str {
    let word = name.split(['_', '-', '.']).find(|word| !word.is_empty()).unwrap_or(name);
    &word[..hump(word).unwrap_or(word.len())]
}

/// Where a capital first follows a small letter.
fn hump(name: &str) -> Option<usize> {
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    name.as_bytes().windows(2).position(is_hump).map(|at| at + 1)
}

/// `None` for one word, and for a name that joins its prefix in one way and its words in another.
fn case(name: &str) -> Option<&'static str> {
    match (name.contains('_'), name.contains('-'), hump(name).is_some()) {
        (true, false, false) => Some("snake_case"),
        (false, true, false) => Some("kebab-case"),
        (false, false, true) => Some("camelCase"),
        _ => None,
    }
}
