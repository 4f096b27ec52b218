//! Sizes in o200k tokens.

use crate::mcp_client::Tool;

pub fn tokens(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}

/// What a client adds to every turn: the definitions as one JSON array, and the instructions.
pub fn start_tokens(tools: &[Tool], instructions: &str) -> usize {
    let definitions: Vec<_> = tools.iter().map(|tool| tool.json.as_str()).collect();
    tokens(&format!("[{}]", definitions.join(","))) + tokens(instructions)
}
