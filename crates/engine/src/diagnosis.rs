//! Tells a model why a call that failed broke the tool's schema.

use std::time::Duration;

use serde_json::Value;
use toolscout_json::Raw;
use toolscout_search::{Answer, Entry, tidy};

use crate::search::off_thread;

const MAX_REASONS: usize = 5;
const MAX_REASON_CHARS: usize = 300;

/// A schema can make validation arbitrarily slow, and the failure must still reach the model.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// The reasons and the signature, or `None` if the arguments are fine or the schema is unusable.
pub(crate) async fn diagnose(entry: &Entry, arguments: Raw<'_>) -> Option<String> {
    let (tool, arguments) = (entry.tool().clone(), arguments.to_string());
    let work = off_thread(move || violations(tool.schema().text(), &arguments));
    let reasons = tokio::time::timeout(TIME_LIMIT, work).await.ok()??;
    Some(format!(
        "The arguments break the tool's schema:\n{reasons}{}",
        Answer::tool(entry).trim_end()
    ))
}

/// A line for each way in which `arguments` break `schema`.
pub fn violations(schema: &str, arguments: &str) -> Option<String> {
    let schema: Value = serde_json::from_str(schema).ok()?;
    let arguments: Value = serde_json::from_str(arguments).ok()?;
    let validator = jsonschema::validator_for(&schema).ok()?;
    let reasons = validator.iter_errors(&arguments).take(MAX_REASONS).map(|error| {
        let reason =
            format!("arguments{}: {}", error.instance_path(), error.masked_with("the value"));
        format!("- {}\n", tidy::one_line(tidy::cut(&reason, MAX_REASON_CHARS)))
    });
    Some(reasons.collect::<String>()).filter(|reasons| !reasons.is_empty())
}
