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
    /// End the turn.
    Answer,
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

/// The reply after its thinking. `id` is for a call.
pub fn next(script: &[Step], prompt: &Prompt, id: String) -> Result<Vec<Part>> {
    let step = script.get(steps_done(script, prompt)?).context("the script has ended")?;
    let Step::Use(errand) = step else { return Ok(vec![Part::Text(CLOSING_WORDS.into())]) };
    let call = |name: &str, arguments| Part::Call { id, name: name.into(), arguments };
    let mut offered = prompt.tools.iter().map(|tool| tool.name.as_str());
    if let Some(name) = offered.clone().find(|name| errand.is_for(name)) {
        return Ok(vec![call(name, errand.arguments.to_string())]);
    }
    if let Some(name) = found_tools(prompt).find(|name| errand.is_for(name)) {
        ensure!(offered.any(|name| name == CALL), "{name} was found, but {CALL} is not offered");
        return Ok(vec![call(CALL, relayed(name, errand.arguments.clone()).to_string())]);
    }
    let search = offered.find_map(|tool| SEARCHES.iter().find(|(name, _)| *name == tool));
    let (name, key) = search.with_context(|| format!("no search, and no {}", errand.tool))?;
    let query = json!({*key: errand.query}).to_string();
    let is_this_search =
        |part: &&Part| matches!(part, Part::Call { arguments, .. } if *arguments == query);
    let last = prompt.parts.iter().rev().take(3).collect::<Vec<_>>();
    ensure!(!last.iter().any(is_this_search), "{} was not found: {last:?}", errand.tool);
    Ok(vec![Part::Text(format!("I will look for {}.", errand.query)), call(name, query)])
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
        match (part, script.get(done)) {
            (Part::Text(text), Some(Step::Answer)) if text == CLOSING_WORDS => done += 1,
            (Part::Call { id, name, arguments }, Some(Step::Use(errand))) if !is_search(name) => {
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
