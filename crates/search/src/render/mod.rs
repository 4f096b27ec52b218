//! What a model reads.

mod answer;
mod definition;
mod notices;
mod overview;
mod shown;
mod signature;
mod tokens;

pub use answer::{Answer, AnswerBudget};
pub use definition::definition;
pub use notices::{LOGIN_NEEDED, Outage, OutageKind, unresolved};
pub use overview::overview;
pub(crate) use shown::Shown;
pub use signature::signature;
pub use tokens::estimate_tokens;

pub const SEARCH_TOOLS: &str = "search_tools";
pub const CALL_READ_TOOL: &str = "call_read_tool";
pub const CALL_TOOL: &str = "call_tool";

/// `items` between commas, with a count of those past the first `most`.
fn listing(items: impl ExactSizeIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let left_out = items.len().saturating_sub(most);
    let mut parts: Vec<_> = items.take(most).map(|item| item.as_ref().to_owned()).collect();
    if left_out > 0 {
        parts.push(format!("+{left_out} more"));
    }
    parts.join(", ")
}
