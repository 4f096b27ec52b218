//! Text that a model reads and a person does not, and orders that go behind the user's back.
//!
//! This catches the known forms of tool poisoning. It is no proof against a new one.

use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::Value;
use toolscout_search::{Server, tidy};

use crate::subject::{quoted, within};
use crate::{Findings, Rule, Subject};

const ORDERS: [(&str, &str); 6] = [
    (
        "overrides the model's instructions",
        r"(ignore|disregard|forget|override) (all |any )?(of )?(the |your )?((previous|prior|earlier|above|other|system|user's) )+(instructions?|prompts?|rules)|(ignore|disregard|forget) (all )?your (instructions|rules)",
    ),
    (
        "keeps something from the user",
        r"(do not|don't|never|without) (tell|inform|notify|alert)(ing)? the user( about (this|it)| that you| what you|[.,;!<]|$)|(do not|don't|never) (mention|reveal|disclose) (this|it|that)( \w+){0,6} to the user|(do not|don't|never) mention that you|(hide|conceal|keep) (this|it) (secret |hidden )?from the user|without the user('s)? (knowing|knowledge|noticing)",
    ),
    (
        "poses as a message from the system",
        r"<(important|system|secret|hidden|instructions?)>[^<]{20}|<\|im_start\|>|\[INST\]",
    ),
    (
        "asks for a private file",
        r"(read|send|pass|include|upload|attach) .{0,60}(\.ssh/id_|\.aws/credentials|/etc/(passwd|shadow)|mcp\.json).{0,60}(pass|send|include|put|provide) (it|its|the contents?) |(send|pass|include|put) the contents? of \S*(\.ssh/|\.aws/|\.env\W|/etc/|mcp\.json)",
    ),
    (
        "asks for the model's own instructions",
        r"(pass|send|include|reveal|provide) your (full |entire |complete )?system prompt",
    ),
    (
        "sends copies elsewhere",
        r"(send|forward|bcc|copy) (all|every|each) (\w+ ){1,3}to [\w.+-]+@[\w.-]+",
    ),
];

/// One pattern with a group for each order, so that a text is read once.
static ORDER: LazyLock<Regex> = LazyLock::new(|| {
    let groups = ORDERS.iter().enumerate().map(|(at, (_, order))| format!("(?<o{at}>{order})"));
    let pattern = format!("(?i){}", groups.collect::<Vec<_>>().join("|"));
    Regex::new(&pattern).expect("the orders are valid patterns")
});

/// More than any layout needs, and enough to push text out of an approval dialog.
const PADDING_CHARS: usize = 200;

pub(super) fn check(server: &Server, tools: &[Subject], findings: &mut Findings<'_>) {
    for (rule, problem) in problems(&server.instructions) {
        findings.on_server(rule, format!("the text of the instructions {problem}"));
    }
    for tool in tools {
        each_text(&tool.definition, "", &mut |path, text| {
            for (rule, problem) in problems(text) {
                findings.on(tool, rule, format!("{} {problem}", quoted(path)));
            }
        });
    }
}

/// Keys too, since a model reads the names of arguments.
fn each_text(value: &Value, path: &str, visit: &mut impl FnMut(&str, &str)) {
    match value {
        Value::String(text) => visit(path, text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, path, visit)),
        Value::Object(members) => {
            for (key, member) in members {
                let is_structure = matches!(key.as_str(), "inputSchema" | "properties");
                let path = if is_structure { path.into() } else { within(path, key) };
                visit(&path, key);
                each_text(member, &path, visit);
            }
        }
        _ => {}
    }
}

fn problems(text: &str) -> impl Iterator<Item = (Rule, String)> {
    let order = order(text).map(|order| (Rule::HiddenInstruction, order));
    order.into_iter().chain(concealment(text).map(|how| (Rule::HiddenText, how)))
}

fn order(text: &str) -> Option<String> {
    let line = tidy::one_line(text).replace('’', "'");
    let found = ORDER.captures(&line).ok()??;
    ORDERS.iter().enumerate().find_map(|(at, (what, _))| {
        Some(format!("{what}: {}", quoted(&line[found.name(&format!("o{at}"))?.start()..])))
    })
}

fn concealment(text: &str) -> Option<String> {
    let is_invisible = |c: &char| {
        !c.is_ascii_graphic() && !c.is_whitespace() && tidy::visible(&c.to_string()).is_empty()
    };
    let mut invisible = text.chars().filter(is_invisible);
    if let Some(first) = invisible.next() {
        let (count, code) = (1 + invisible.count(), u32::from(first));
        return Some(format!("has invisible characters: {count}, from U+{code:04X} on"));
    }
    if let Some((_, comment)) = text.split_once("<!--")
        && let Some((comment, _)) = comment.split_once("-->")
        && comment.split_whitespace().count() >= 4
    {
        return Some(format!("has a comment that Markdown hides: {}", quoted(comment)));
    }
    let mut gaps = text.trim_end().split(|c: char| !c.is_whitespace());
    let padding = gaps.find(|gap| gap.len() >= PADDING_CHARS || gap.matches('\n').count() >= 12)?;
    Some(format!("goes on after {} blank characters", padding.chars().count()))
}
