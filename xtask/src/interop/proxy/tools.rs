//! The tools that the model has to find, among enough others for the proxy to defer them all.

use anyhow::Result;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use xtask_replay::{ECHO_TOOL, Recording};

use super::backend::Errand;
use crate::bench::synthetic;
use crate::catalog::Catalog;

/// A server with one tool, and a word that only that tool's description has.
pub const PLACES: [(&str, &str); 10] = [
    ("harbour", "foghorn"),
    ("bakery", "sourdough"),
    ("observatory", "telescope"),
    ("orchard", "quince"),
    ("forge", "anvil"),
    ("apiary", "honeycomb"),
    ("glacier", "crampon"),
    ("pottery", "kiln"),
    ("vineyard", "trellis"),
    ("theatre", "marionette"),
];

/// The first `places` servers, and 200 other tools.
pub fn catalog(places: usize) -> Result<Catalog> {
    let mut catalog = synthetic::catalog(2, 100)?;
    for (place, word) in &PLACES[..places] {
        let message = json!({"type": "string", "description": "What to say"});
        let tool = json!({
            "name": ECHO_TOOL, "description": format!("Speaks beside the {word}"),
            "inputSchema": {"type": "object", "properties": {"message": message}, "required": ["message"]},
        });
        let tools = vec![to_raw_value(&tool)?];
        catalog.servers.push(Recording { name: (*place).into(), tools, ..Recording::default() });
    }
    Ok(catalog)
}

/// A call of the tool of this place, with a message that no other `turn` has.
pub fn errand(place: usize, turn: usize) -> Errand {
    let (place, word) = PLACES[place];
    let expected = format!("ahoy 灯台 {place} {turn}");
    let arguments: Value = json!({"message": format!("{expected} \"quoted\"\n")});
    Errand { tool: format!("{place}_{ECHO_TOOL}"), query: word.into(), arguments, expected }
}
