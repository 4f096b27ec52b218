//! Tells a model what there is to search for, in as much detail as a budget allows.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::{estimate_tokens, listing};
use crate::text::{tidy, words};
use crate::{Catalog, Entry};

const INSTRUCTIONS_CHARS: usize = 200;
const PURPOSE_CHARS: usize = 60;
const HINT_CHARS: usize = 80;

/// Lines about the deferred tools of `catalog`, within `tokens` tokens and `bytes` bytes.
pub fn overview(catalog: &Catalog, tokens: usize, bytes: usize) -> String {
    let groups: Vec<_> = catalog
        .servers()
        .filter_map(|(server, ids)| {
            let tools: Vec<_> =
                catalog.entries()[ids].iter().filter(|entry| !entry.policy().always_load).collect();
            // A server with no list yet is named; one with nothing left to find is not.
            (server.tools.is_empty() || !tools.is_empty()).then(|| Group {
                name: tidy::one_line(&server.name),
                instructions: &server.instructions,
                tools,
                telling: OnceCell::new(),
            })
        })
        .collect();
    let room = Room { tokens, bytes };
    every_name(&groups, room)
        .or_else(|| some_names(&groups, room, PURPOSE_CHARS))
        .or_else(|| some_names(&groups, room, 0))
        .unwrap_or_else(|| server_names(&groups, room))
}

struct Group<'a> {
    name: String,
    instructions: &'a str,
    tools: Vec<&'a Entry>,
    telling: OnceCell<Vec<String>>,
}

#[derive(Clone, Copy)]
struct Room {
    tokens: usize,
    bytes: usize,
}

impl Room {
    /// Pays for `text`, or leaves the room as it is and returns `None`.
    fn take(&mut self, text: &str) -> Option<()> {
        let bytes = self.bytes.checked_sub(text.len())?;
        *self = Self { tokens: self.tokens.checked_sub(estimate_tokens(text))?, bytes };
        Some(())
    }
}

impl Group<'_> {
    fn line(&self, about: &str, tools: &str) -> String {
        let about = if about.is_empty() { String::new() } else { format!(" ({about})") };
        let colon = if tools.is_empty() { "" } else { ": " };
        format!("{}{about}{colon}{tools}\n", self.name)
    }

    /// Its tool names, ordered so that the first few cover as much of its vocabulary as they can.
    fn telling_names(&self) -> Vec<String> {
        /// Past this many names of one server, their order hardly matters.
        const ORDERED_NAMES: usize = 12;

        // Each word gets a number; `uses` counts its tools, and `all` has each tool's in turn.
        let (mut numbers, mut uses) = (HashMap::<String, usize>::default(), Vec::new());
        let (mut all, mut candidates) = (Vec::new(), Vec::new());
        for entry in &self.tools {
            let start = all.len();
            words(entry.tool().name(), |word, _| {
                let number = numbers.get(word).copied().unwrap_or_else(|| {
                    uses.push(0);
                    *numbers.entry(word.into()).or_insert(uses.len() - 1)
                });
                if !all[start..].iter().rev().take(64).any(|&own| own == number) {
                    all.push(number);
                    uses[number] += 1;
                }
            });
            let name = shown_name(entry);
            candidates.push((estimate_tokens(&name) + 2, name, start..all.len()));
        }
        for place in 0..candidates.len().min(ORDERED_NAMES) {
            let worth = |position: &usize| {
                let (tokens, _, own) = &candidates[*position];
                all[own.clone()].iter().map(|&word| uses[word]).sum::<usize>() * 64 / tokens
            };
            let best = (place..candidates.len()).rev().max_by_key(worth).unwrap_or(place);
            candidates[place..=best].rotate_right(1);
            all[candidates[place].2.clone()].iter().for_each(|&word| uses[word] = 0);
        }
        candidates.into_iter().map(|(_, name, _)| name).collect()
    }
}

fn shown_name(entry: &Entry) -> String {
    tidy::one_line(entry.tool().name())
}

fn every_name(groups: &[Group<'_>], mut room: Room) -> Option<String> {
    let hinted = |entry: &&Entry| match entry.hints().next() {
        Some(hint) => {
            format!("{} ({})", shown_name(entry), tidy::one_line(tidy::cut(hint, HINT_CHARS)))
        }
        None => shown_name(entry),
    };
    let lines = groups.iter().map(|group| {
        let tools = listing(group.tools.iter().map(hinted), usize::MAX);
        let line = group.line(&tidy::gist(group.instructions, INSTRUCTIONS_CHARS), &tools);
        room.take(&line).map(|()| line)
    });
    lines.collect()
}

/// A line for each server, among which the room left is shared out a name at a time.
fn some_names(groups: &[Group<'_>], mut room: Room, purpose_chars: usize) -> Option<String> {
    let mut lines = Vec::new();
    for group in groups {
        let purpose = if purpose_chars == 0 {
            String::new()
        } else {
            tidy::gist(group.instructions, purpose_chars)
        };
        let names = group.telling.get_or_init(|| group.telling_names());
        room.take(&group.line(&purpose, &listing(names.iter(), 1)))?;
        lines.push((group, purpose, names, 1));
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (_, _, names, shown) in &mut lines {
            if names.get(*shown).is_some_and(|name| room.take(&format!(", {name}")).is_some()) {
                *shown += 1;
                has_grown = true;
            }
        }
    }
    let line = |(group, purpose, names, shown): &(&Group<'_>, String, &Vec<String>, usize)| {
        group.line(purpose, &listing(names.iter(), *shown))
    };
    Some(lines.iter().map(line).collect())
}

/// The servers with the most tools, and a count of the rest.
fn server_names(groups: &[Group<'_>], mut room: Room) -> String {
    // Where there are this many servers, their names are handles that split into many tokens.
    room.tokens -= room.tokens / 10;
    let tools: usize = groups.iter().map(|group| group.tools.len()).sum();
    let lead = format!("{tools} tools on {} servers: ", groups.len());
    if room.take(&format!("{lead}, +{} more\n", groups.len())).is_none() {
        return String::new();
    }
    let mut largest: Vec<_> = groups.iter().collect();
    largest.sort_by_key(|group| std::cmp::Reverse(group.tools.len()));
    let fitting =
        largest.iter().take_while(|group| room.take(&format!(", {}", group.name)).is_some());
    let most = fitting.count();
    format!("{lead}{}\n", listing(largest.iter().map(|group| &group.name), most))
}
