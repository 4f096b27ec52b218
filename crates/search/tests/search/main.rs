#![cfg(test)]

mod answers;
mod catalog;
mod needs;
mod queries;
mod shared_data;
mod signature_reader;
mod signatures;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use toolscout_search::{Catalog, Index, Query, catalog_file};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn catalog_of(file: &Value) -> Catalog {
    Catalog::new(catalog_file::read(&file.to_string(), |_, skipped| panic!("{skipped}")).unwrap())
}

/// An index of `(server, tool, description)` rows.
fn index_of(rows: &[(&str, &str, &str)]) -> Index {
    let servers = rows.chunk_by(|a, b| a.0 == b.0).map(|rows| {
        let tools = rows.iter().map(|(_, name, about)| json!({"name": name, "description": about}));
        json!({"name": rows[0].0, "tools": tools.collect::<Value>()})
    });
    Index::new(catalog_of(&json!({"servers": servers.collect::<Value>()})).into())
}

fn hits(index: &Index, query: &str) -> Vec<String> {
    let results = index.search(&Query::parse(query), 5);
    results.hits.iter().map(|hit| index.catalog()[hit.tool].name().to_owned()).collect()
}
