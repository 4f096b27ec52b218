//! The size of a request, for backends that cannot count it.

use toolscout_json::{Object, Raw};
use toolscout_search::estimate_tokens;

/// What a large image costs. Its encoding says nothing about that.
const TOKENS_PER_FILE: usize = 1600;

/// A request's files lie no deeper than this, inside results inside messages.
const MAX_DEPTH: usize = 8;

/// About how many tokens a backend would read for the request `body`.
pub fn estimate_input_tokens(body: &str) -> usize {
    let body = Object::parse(body).unwrap_or_default();
    let prompt = ["system", "instructions", "messages", "input"].into_iter();
    let tools = body.given("tools").map_or(0, |tools| estimate_tokens(&tools.compact()));
    tools + prompt.filter_map(|key| body.given(key)).map(|value| tokens(value, 0)).sum::<usize>()
}

fn tokens(value: Raw<'_>, depth: usize) -> usize {
    if let Some(text) = value.as_str() {
        return if text.starts_with("data:") { TOKENS_PER_FILE } else { estimate_tokens(&text) };
    }
    match (depth < MAX_DEPTH).then(|| (value.as_object(), value.as_array())) {
        Some((Some(members), _)) if members.str("type").as_deref() == Some("base64") => {
            TOKENS_PER_FILE
        }
        Some((Some(members), _)) => {
            let is_read =
                |key: &str| !["cache_control", "signature", "encrypted_content"].contains(&key);
            members
                .iter()
                .filter(|(key, _)| is_read(key))
                .map(|(_, value)| tokens(value, depth + 1))
                .sum()
        }
        Some((_, Some(items))) => items.into_iter().map(|item| tokens(item, depth + 1)).sum(),
        _ => estimate_tokens(value.text()),
    }
}
