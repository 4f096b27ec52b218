//! A seeded catalog with queries, for runs without recorded data.

use anyhow::Result;
use fastrand::Rng;
use serde_json::value::to_raw_value;
use serde_json::{Map, json};
use xtask_replay::Recording;

use crate::catalog::Catalog;

const SEED: u64 = 7;
const QUERIES: usize = 240;
const VERBS: &str = "get list create update delete search export import archive share approve sync";
const NOUNS: &str = "invoice ticket branch message customer report alert table bucket user page \
    event order cluster payment comment document channel release dashboard secret contact queue \
    video device shipment calendar budget survey contract";
const QUALIFIERS: &str = "draft shared recent pending private remote scheduled failed daily team \
    public expired nested default custom external linked starred urgent weekly";

fn pick(random: &mut Rng, words: &'static str) -> &'static str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap_or_default()
}

fn phrase(random: &mut Rng) -> String {
    [VERBS, QUALIFIERS, NOUNS].map(|words| pick(random, words)).join(" ")
}

pub fn catalog(servers: usize, tools_each: usize) -> Result<Catalog> {
    let random = &mut Rng::with_seed(SEED);
    let servers = (0..servers).map(|index| {
        let name = format!("{}{index}", pick(random, NOUNS));
        let tools = (0..tools_each).map(|number| to_raw_value(&tool(random, number)));
        Ok(Recording { name, tools: tools.collect::<Result<_, _>>()?, ..Recording::default() })
    });
    Ok(Catalog { servers: servers.collect::<Result<_>>()? })
}

fn tool(random: &mut Rng, number: usize) -> serde_json::Value {
    let action = phrase(random);
    let properties: Map<_, _> = (0..random.usize(1..7))
        .map(|_| {
            let description = format!("Used to {}", phrase(random));
            let schema =
                json!({"type": pick(random, "string integer boolean"), "description": description});
            (format!("{}_id", pick(random, NOUNS)), schema)
        })
        .collect();
    let description =
        format!("Use this to {action}, then {} or {}.", phrase(random), phrase(random));
    json!({
        "name": format!("{}_{number}", action.replace(' ', "_")),
        "description": description,
        "inputSchema": {"type": "object", "properties": properties},
    })
}

pub fn queries() -> Vec<String> {
    let random = &mut Rng::with_seed(SEED + 1);
    (0..QUERIES).map(|_| phrase(random)).collect()
}
