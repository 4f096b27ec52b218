//! Definitions that clients and model APIs refuse.

use serde_json::Value;
use toolscout_search::tidy;

use crate::subject::{Subschema, quoted, within};
use crate::{Findings, Rule, Subject};

const MAX_KEY_BYTES: usize = 64;
const MAX_REASON_CHARS: usize = 160;
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

pub(super) fn check(tool: &Subject, findings: &mut Findings<'_>) {
    for hint in HINTS {
        if tool.definition["annotations"].get(hint).is_some_and(|value| !value.is_boolean()) {
            findings.on(tool, Rule::InvalidTool, format!("its {hint} is not true or false"));
        }
    }
    let mut problems = of_the_root(tool.schema());
    tool.subschemas().iter().for_each(|part| of_a_part(tool.schema(), part, &mut problems));
    problems.dedup();
    problems.into_iter().for_each(|problem| findings.on(tool, Rule::InvalidSchema, problem));
}

fn of_the_root(schema: &Value) -> Vec<String> {
    if schema.is_null() {
        return vec!["it has no inputSchema, which MCP requires even without arguments".into()];
    }
    let mut problems = Vec::new();
    if schema["type"] != "object" {
        problems.push(r#"its inputSchema lacks "type": "object", which MCP requires"#.into());
    }
    if let Some(keyword) = ["anyOf", "oneOf", "allOf"].iter().find(|key| schema.get(key).is_some())
    {
        problems.push(format!("Anthropic's API refuses {keyword} at the root of a schema"));
    }
    if let Err(error) = jsonschema::meta::validate(schema) {
        let reason = format!("{}: {}", error.instance_path(), error.masked_with("the value"));
        let reason = tidy::one_line(tidy::cut(&reason, MAX_REASON_CHARS));
        problems.push(format!("it is no valid JSON Schema at {reason}"));
    }
    let properties = schema["properties"].as_object();
    for key in properties.into_iter().flat_map(|all| all.keys()).filter(|key| !is_safe_key(key)) {
        problems.push(format!(
            "Claude Code drops the tool over the argument {}: a name is 1 to {MAX_KEY_BYTES} letters, digits, _, . or -",
            quoted(key)
        ));
    }
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_composed =
        ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|key| schema.get(key).is_some());
    for name in required.filter(|name| !is_composed && schema["properties"].get(name).is_none()) {
        problems.push(format!("it requires {}, which is not among its properties", quoted(name)));
    }
    problems
}

fn of_a_part(root: &Value, Subschema { path, keywords }: &Subschema, problems: &mut Vec<String>) {
    let is_array = keywords.get("type").is_some_and(|kind| {
        kind == "array" || kind.as_array().is_some_and(|kinds| kinds.contains(&"array".into()))
    });
    if is_array && !keywords.contains_key("items") {
        let array = quoted(path);
        problems.push(format!("the array {array} has no items; VS Code and OpenAI refuse that"));
    }
    let Some(target) = keywords.get("$ref").and_then(Value::as_str) else { return };
    let why = match target.strip_prefix('#') {
        // Anchors and percent escapes are left to the validators.
        Some(pointer) if !pointer.starts_with('/') || pointer.contains('%') => return,
        Some(pointer) if root.pointer(pointer).is_some() => return,
        Some(_) => "which is not in the schema",
        None => "which clients do not fetch",
    };
    problems.push(format!("{} refers to {}, {why}", quoted(&within(path, "$ref")), quoted(target)));
}

fn is_safe_key(key: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&key.len())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}
