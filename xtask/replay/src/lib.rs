//! What the mock server and the benchmarks that drive it agree on.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Answers with its `message` argument.
pub const ECHO_TOOL: &str = "probe_echo";
/// Answers with [`megabyte`], as many times over as its `message` says.
pub const MEGABYTE_TOOL: &str = "probe_megabyte";

/// One server of a catalog file.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Recording {
    pub name: String,
    #[serde(default)]
    pub instructions: String,
    pub tools: Vec<Box<RawValue>>,
}

/// A million bytes of log-like text, with the quotes and line ends that JSON has to escape.
pub fn megabyte() -> String {
    let lines = (0..).map(|n| format!("{n:06} GET /orders/{n} 200 \"shipped\" by the warehouse\n"));
    lines.flat_map(String::into_bytes).take(1_000_000).map(char::from).collect()
}
