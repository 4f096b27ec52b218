//! Probes of the library and the encoder.

use std::fs;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use toolscout_config::Environment;
use toolscout_encoder::{Pace, Source, Store};
use toolscout_search::{Catalog, Encoder, Index, catalog_file};

use crate::timed;

const HITS: usize = 5;

fn read_index(catalog: &str) -> Result<Index> {
    let servers = catalog_file::read(&fs::read_to_string(catalog)?, |_, _| {})?;
    Ok(Index::new(Catalog::new(servers).into()))
}

fn read_queries(path: &str) -> Result<Vec<String>> {
    let query =
        |line: &str| Ok(line.parse::<Value>()?["query"].as_str().context("no query")?.into());
    fs::read_to_string(path)?.lines().map(query).collect()
}

/// Like the peers, it goes through the queries once before they are timed.
fn each_timed<T>(queries: &[String], run: impl Fn(&str) -> T) -> (Vec<T>, Vec<f64>) {
    queries.iter().for_each(|query| drop(run(query)));
    queries.iter().map(|query| timed(|| run(query))).unzip()
}

pub fn rank(catalog: &str, queries: &str) -> Result<Value> {
    let (catalog, queries) = (fs::read_to_string(catalog)?, read_queries(queries)?);
    let index = toolscout::Index::from_json(&catalog)?;
    let (prepared, build) = timed(|| index.prepare());
    prepared?;
    let search = |query: &str| index.search(query, HITS).map_or(0, |found| found.hits().len());
    let (found, times) = each_timed(&queries, search);
    ensure!(found.contains(&HITS), "no query found enough tools");
    Ok(json!({"Build the index, ms": [build], "Rank by words, ms": times}))
}

/// Leaves in the file `job` what the peer must do to match it.
pub fn encode(catalog: &str, queries: &str, cache: &str, job: &str) -> Result<Value> {
    let store = Store::new(cache.as_ref(), &Environment::of_process());
    let model = store.open(&Source::parse("english")?).context("the model is not prepared")?;
    let (queries, mut texts) = (read_queries(queries)?, read_index(catalog)?.texts_for(&*model));
    let mut seen = std::collections::HashSet::new();
    texts.retain(|text| seen.insert(text.clone()));
    let threads = Pace::Full.lanes();
    fs::write(job, json!({"queries": queries, "texts": texts, "threads": threads}).to_string())?;

    let ((done, outcome), own) = (mpsc::channel(), model.clone());
    model.spawn(move || drop(done.send(each_timed(&queries, |query| own.read(query).is_some()))));
    let (were_read, times) = outcome.recv()?;
    ensure!(were_read.iter().all(|&was_read| was_read), "a query could not be encoded");
    let (vectors, all) = timed(|| model.vectors(&texts, Pace::Full, &|_, _| true));
    ensure!(vectors?.scales.iter().all(|&scale| scale > 0.), "a text got no vector");
    Ok(json!({"Encode a query, ms": times, "Encode the catalog, ms": [all]}))
}
