//! Names and descriptions that tell a model too little, or more than it will be shown.

use std::collections::HashSet;

use serde_json::Value;
use toolscout_search::{Server, terms, tidy};

use crate::subject::quoted;
use crate::vocabulary::{ABBREVIATIONS, EMPTY_NOUNS, EMPTY_VERBS, FILLER};
use crate::{Findings, Rule, Subject};

/// Where toolscout and earlier releases of Claude Code cut a text, and where current ones do.
const SHOWN_CHARS: usize = 2048;
const CLAUDE_CODE_CHARS: usize = 4096;

/// A longer description is taken to say something.
const SHORT_DESCRIPTION_BYTES: usize = 200;

const COORDINATES: [&str; 3] = ["x", "y", "z"];
/// Operands, counts, indices and colours, which a description makes plain.
const CONVENTIONAL_LETTERS: [&str; 9] = ["a", "b", "c", "g", "i", "j", "k", "n", "r"];
/// As numbers, these need none: `add(a, b)`.
const OPERANDS: [&str; 4] = ["a", "b", "c", "n"];
const PLACEHOLDERS: [&str; 16] = [
    "arg", "args", "argument", "data", "foo", "input", "kwargs", "obj", "opt", "opts", "param",
    "params", "payload", "tmp", "val", "var",
];

pub(super) fn check(server: &Server, tools: &[Subject], findings: &mut Findings<'_>) {
    if let Some(cut) = cut_off(&server.instructions) {
        findings.on_server(Rule::CutText, format!("the instructions have {cut}"));
    }
    for tool in tools {
        if let Some(cut) = cut_off(tool.description()) {
            findings.on(tool, Rule::CutText, format!("its description has {cut}"));
        }
        if has_vague_name(tool) {
            findings.on(tool, Rule::VagueName, "its name would fit any tool");
        }
        if let Some(problem) = vagueness(tool) {
            findings.on(tool, Rule::VagueDescription, problem);
        }
        check_arguments(tool, findings);
    }
}

fn cut_off(text: &str) -> Option<String> {
    let chars = text.chars().count();
    let (limit, clients) = match chars {
        ..=SHOWN_CHARS => return None,
        _ if chars <= CLAUDE_CODE_CHARS => (SHOWN_CHARS, "some clients stop"),
        _ => (CLAUDE_CODE_CHARS, "even those that read most stop"),
    };
    let lost = ["…", tidy::cut(&text[tidy::cut(text, limit).len()..], 100)].concat();
    Some(format!("{chars} characters; {clients} at {limit} and lose {}", quoted(&lost)))
}

fn without_number(word: &str) -> &str {
    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
}

fn is_empty_noun(term: &str) -> bool {
    let word = without_number(term);
    word.is_empty() || term.len() == 1 || EMPTY_NOUNS.has(word)
}

fn has_vague_name(tool: &Subject) -> bool {
    match tool.name_terms.as_slice() {
        // These mirror commands of the thing that a server is named for, such as Redis.
        [term] if term == "get" || term == "info" => false,
        [verb, nouns @ ..] if EMPTY_VERBS.has(without_number(verb)) => {
            nouns.iter().all(|term| is_empty_noun(term))
        }
        nouns => nouns.iter().all(|term| is_empty_noun(term)),
    }
}

fn vagueness(tool: &Subject) -> Option<String> {
    let description = tool.description();
    if description.is_empty() {
        return Some("it has no description".into());
    }
    if description.len() > SHORT_DESCRIPTION_BYTES {
        return None;
    }
    let words = terms(description);
    let is_in_name = |term: &String| tool.name_terms.contains(term) || term == "tool";
    let is_empty = |term: &String| is_empty_noun(term) || EMPTY_VERBS.has(term) || FILLER.has(term);
    // A name of more words than that explains itself.
    let problem = if (1..=3).contains(&words.len()) && words.iter().all(is_in_name) {
        "only repeats its name"
    } else if words.iter().all(is_empty) {
        "would fit any tool"
    } else if words.len() == 1 {
        "is too short to search for"
    } else {
        return None;
    };
    Some(format!("{} {problem}", quoted(description)))
}

fn check_arguments(tool: &Subject, findings: &mut Findings<'_>) {
    let Some(arguments) = tool.schema()["properties"].as_object() else { return };
    // Python's docstrings explain arguments in the tool's description, a line for each.
    let lines = tool.description().lines().filter_map(|line| line.split_once([':', '(']));
    let explained: HashSet<_> = lines.map(|(name, _)| name.trim_matches([' ', '-', '`'])).collect();
    for (name, schema) in arguments {
        let is_explained = explains_itself(schema) || explained.contains(name.as_str());
        let stem = without_number(name).to_ascii_lowercase();
        let is_operand = OPERANDS.contains(&stem.as_str())
            && (schema["type"] == "number" || schema["type"] == "integer");
        let is_letter = stem.len() == 1 && !COORDINATES.contains(&stem.as_str()) && !is_operand;
        let is_cryptic = (2..=3).contains(&stem.len())
            && stem.bytes().all(|byte| byte.is_ascii_alphabetic() && !b"aeiouy".contains(&byte))
            && !ABBREVIATIONS.has(&stem);
        let problem = match is_explained {
            false if is_letter || is_cryptic || PLACEHOLDERS.contains(&stem.as_str()) => {
                "has neither a telling name nor a description"
            }
            true if is_letter && !CONVENTIONAL_LETTERS.contains(&stem.as_str()) => {
                "is a bare letter"
            }
            _ => continue,
        };
        findings.on(tool, Rule::OpaqueArgument, format!("the argument {} {problem}", quoted(name)));
    }
}

fn explains_itself(schema: &Value) -> bool {
    schema["description"].as_str().is_some_and(|text| !text.trim().is_empty())
        || ["properties", "$ref", "enum"].iter().any(|keyword| schema.get(keyword).is_some())
}
