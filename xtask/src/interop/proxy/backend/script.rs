//! What the model does next. It goes by the prompt alone, and calls only tools that it was shown.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::prompt::{Part, Prompt};
use crate::gateway::{CALL, SEARCH, relayed};
use crate::interop::model::CLOSING_WORDS;

/// Each search function, with the name of its argument.
const SEARCHES: [(&str, &str); 5] = [
    (SEARCH, "query"),
    ("tool_search_tool_bm25", "query"),
    ("tool_search_tool_regex", "pattern"),
    ("tool_search", "query"),
    ("ToolSearch", "query"),
];

#[derive(Clone)]
pub enum Step {
    /// Call a tool, after a search if it is not yet known.
    Use(Errand),
    /// The same, in one reply with the step before. Then a search runs beside a call.
    Also(Errand),
    /// End the turn.
    Answer,
}

impl Step {
    fn errand(&self) -> Option<&Errand> {
        match self {
            Self::Use(errand) | Self::Also(errand) => Some(errand),
            Self::Answer => None,
        }
    }
}

#[derive(Clone)]
pub struct Errand {
    /// How the tool's name ends; clients put a server's name in front in different ways.
    pub tool: String,
    pub query: String,
    pub arguments: Value,
    /// Words that only the tool's result holds.
    pub expected: String,
}

impl Errand {
    fn is_for(&self, name: &str) -> bool {
        name.replace("__", "_").ends_with(&self.tool)
    }
}

pub fn is_search(tool: &str) -> bool {
    SEARCHES.iter().any(|(name, _)| *name == tool)
}

/// The reply after its thinking. `id` is unique to it.
pub fn next(script: &[Step], prompt: &Prompt, id: &str) -> Result<Vec<Part>> {
    let left = &script[steps_done(script, prompt)?..];
    let (first, later) = left.split_first().context("the script has ended")?;
    let Some(first) = first.errand() else { return Ok(vec![Part::Text(CLOSING_WORDS.into())]) };
    let beside = later.iter().take_while(|step| matches!(step, Step::Also(_)));
    let mut reply = Vec::new();
    for (number, errand) in [first].into_iter().chain(beside.filter_map(Step::errand)).enumerate() {
        let (name, arguments) = call_for(errand, prompt)?;
        let (id, searches) = (format!("call_{id}_{number}"), is_search(&name));
        reply.push(Part::Call { id, name, arguments: arguments.to_string() });
        if searches {
            reply.insert(0, Part::Text(format!("I will look for {}.", errand.query)));
            break;
        }
    }
    Ok(reply)
}

/// The call of the errand's tool, or the search that has to come first.
fn call_for(errand: &Errand, prompt: &Prompt) -> Result<(String, Value)> {
    let mut offered = prompt.tools.iter().map(|tool| tool.name.as_str());
    if let Some(name) = offered.clone().find(|name| errand.is_for(name)) {
        return Ok((name.into(), errand.arguments.clone()));
    }
    if let Some(name) = found_tools(prompt).find(|name| errand.is_for(name)) {
        ensure!(offered.any(|name| name == CALL), "{name} was found, but {CALL} is not offered");
        return Ok((CALL.into(), relayed(name, errand.arguments.clone())));
    }
    let search = offered.find_map(|tool| SEARCHES.iter().find(|(name, _)| *name == tool));
    let (name, key) = search.with_context(|| format!("no search, and no {}", errand.tool))?;
    let query = json!({*key: errand.query});
    let written = query.to_string();
    let is_repeated =
        |part: &Part| matches!(part, Part::Call { arguments, .. } if *arguments == written);
    ensure!(!prompt.parts.iter().any(is_repeated), "{query} did not find {}", errand.tool);
    Ok((name.to_string(), query))
}

fn found_tools(prompt: &Prompt) -> impl Iterator<Item = &str> {
    let lines = prompt.parts.iter().flat_map(|part| match part {
        Part::Result { text, .. } | Part::Text(text) => text.lines(),
        _ => "".lines(),
    });
    lines.filter_map(|line| line.strip_prefix("# ")?.strip_suffix(" (call_tool)"))
}

/// Fails unless the history holds the script's own calls, unaltered, each with its result.
fn steps_done(script: &[Step], prompt: &Prompt) -> Result<usize> {
    let mut done = 0;
    for part in &prompt.parts {
        match (part, script.get(done).map(Step::errand)) {
            (Part::Text(text), Some(None)) if text == CLOSING_WORDS => done += 1,
            (Part::Call { id, name, arguments }, Some(Some(errand))) if !is_search(name) => {
                check_call(errand, name, arguments.parse()?)?;
                let result = prompt.parts.iter().find_map(|part| match part {
                    Part::Result { id: answered, text } if answered == id => Some(text.as_str()),
                    _ => None,
                });
                let (result, expected) = (result.unwrap_or_default(), &errand.expected);
                ensure!(
                    result.contains(expected),
                    "the result of {id} lacks `{expected}`: {result}"
                );
                done += 1;
            }
            _ => {}
        }
    }
    Ok(done)
}

fn check_call(errand: &Errand, name: &str, arguments: Value) -> Result<()> {
    let (tool, given) = match name {
        CALL => (arguments["name"].as_str().unwrap_or_default(), &arguments["arguments"]),
        _ => (name, &arguments),
    };
    let is_unaltered = errand.is_for(tool) && *given == errand.arguments;
    ensure!(is_unaltered, "the call of {} came back as {name} {arguments}", errand.tool);
    Ok(())
}
