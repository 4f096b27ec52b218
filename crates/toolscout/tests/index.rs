//! The index through its public interface.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use toolscout::{Definition, Error, Index};

const WORDS: [&str; 6] = ["invoice", "message", "forecast", "calendar", "branch", "photo"];

fn names(index: &Index, query: &str, limit: usize) -> Vec<String> {
    let results = index.search(query, limit).unwrap();
    results.hits().iter().map(|hit| hit.tool.name().to_owned()).collect()
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn a_search_gives_no_more_than_its_limit_unless_it_names_them() {
    let mut index = Index::new();
    for number in 0..20 {
        index.add(Definition::new(format!("report_{number}"), "Build a report")).unwrap();
    }
    assert_eq!(names(&index, "build a report", 3).len(), 3);
    assert_eq!(names(&index, "regex:^report", 0).len(), 0);
    assert_eq!(names(&index, "report", usize::MAX).len(), 20);
    assert_eq!(names(&index, "select:report_7,report_2", 1), ["report_7", "report_2"]);
}

#[test]
fn a_list_with_a_malformed_tool_adds_nothing() {
    let mut index = Index::new();
    let error = index.add_json(r#"[{"name": "fine"}, {"name": "odd", "inputSchema": 3}]"#);
    assert!(matches!(error, Err(Error::Definition(why)) if why.contains("odd")));
    assert!(index.add(Definition::new("", "No name")).is_err());
    assert!(index.add(Definition::new("a", "").input_schema(json!([]))).is_err());
    assert!(index.is_empty());
}

#[test]
fn results_outlive_a_change_of_their_index() {
    let mut index =
        Index::from_json(r#"[{"name": "ping", "description": "Ping a host"}]"#).unwrap();
    let results = index.search("ping", 5).unwrap();
    assert!(index.remove("", "ping"));
    assert!(results.to_string().contains("Ping a host"));
    assert!(names(&index, "ping", 5).is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_history_of_changes_ranks_like_a_fresh_index(
        changes in prop::collection::vec((0..4_u8, 0..3_usize, 0..6_usize, 0..6_usize), 0..30),
    ) {
        let define = |server: &str, name: &str, word: &str| {
            Definition::new(name, format!("Work with a {word}")).server(server)
        };
        let (mut index, mut model) = (Index::new(), BTreeMap::new());
        for (action, server, name, word) in changes {
            let (server, name, word) = (["", "a", "b"][server], WORDS[name], WORDS[word]);
            match action {
                0 => prop_assert_eq!(index.remove(server, name), model.remove(&(server, name)).is_some()),
                1 => prop_assert!(names(&index, word, 50).len() <= model.len()),
                _ => {
                    index.add(define(server, name, word)).unwrap();
                    model.insert((server, name), word);
                }
            }
        }
        let mut fresh = Index::new();
        for ((server, name), word) in model.iter().rev() {
            fresh.add(define(server, name, word)).unwrap();
        }
        prop_assert_eq!(index.len(), model.len());
        for word in WORDS {
            prop_assert_eq!(names(&index, word, 50), names(&fresh, word, 50));
        }
    }

    #[test]
    fn any_tool_is_found_by_the_name_that_it_is_given(
        server in ".{0,80}", name in ".{1,80}", description in ".*", query in ".*",
    ) {
        let mut index = Index::new();
        index.add(Definition::new(&name, description).server(&server)).unwrap();
        let listed = names(&index, "regex:.", 1).remove(0);
        let results = index.search(&format!("select:{listed}"), 1).unwrap();
        let tool = &results.hits()[0].tool;
        prop_assert_eq!((tool.server(), tool.own_name()), (&*server, &*name));
        let answer = index.search(&query, 5).map(|results| results.to_string());
        prop_assert!(matches!(answer, Ok(_) | Err(Error::Query(_))));
    }
}
