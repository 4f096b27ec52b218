//! Checks on real catalogs, which are not part of the repository.

use std::path::PathBuf;

use serde_json::Value;
use toolscout_search::{Catalog, Index, catalog_file, signature, tidy};

use crate::{hits, signature_reader};

/// Each `*/catalog.json` in the folder that `TOOLSCOUT_TEST_DATA` names.
fn catalogs() -> Vec<(PathBuf, Catalog)> {
    let folder = std::env::var_os("TOOLSCOUT_TEST_DATA").expect("TOOLSCOUT_TEST_DATA is not set");
    let paths =
        std::fs::read_dir(folder).unwrap().map(|set| set.unwrap().path().join("catalog.json"));
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        (
            path,
            Catalog::new(catalog_file::read(&text, |_, skipped| eprintln!("{skipped}")).unwrap()),
        )
    };
    let catalogs: Vec<_> = paths.map(read).collect();
    assert!(!catalogs.is_empty());
    catalogs
}

/// The descriptions of arguments at any depth.
fn descriptions(schema: &Value) -> Vec<&str> {
    let properties = schema["properties"].as_object().into_iter().flat_map(|all| all.values());
    let nested = properties
        .chain(schema.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten());
    nested
        .flat_map(|one| one["description"].as_str().into_iter().chain(descriptions(one)))
        .collect()
}

#[test]
#[ignore = "needs TOOLSCOUT_TEST_DATA"]
fn every_real_schema_renders_and_keeps_its_descriptions() {
    for (path, catalog) in catalogs() {
        let mut as_json = 0;
        for entry in catalog.entries() {
            let text = signature(entry.tool().schema());
            signature_reader::read(&text);
            as_json += usize::from(text.starts_with("arguments, as JSON"));
            let schema = serde_json::from_str(entry.tool().schema().text()).unwrap();
            for description in descriptions(&schema) {
                let is_kept = text.contains(&tidy::one_line(description))
                    || text.contains(&Value::from(description).to_string());
                assert!(is_kept, "{}: {description:?} is missing from\n{text}", entry.name());
            }
        }
        println!(
            "{}: {} schemas, {as_json} shown as JSON",
            path.display(),
            catalog.entries().len()
        );
        assert!(as_json * 100 <= catalog.entries().len());
    }
}

#[test]
#[ignore = "needs TOOLSCOUT_TEST_DATA"]
fn every_real_tool_is_first_for_its_own_name() {
    for (_, catalog) in catalogs() {
        let index = Index::new(catalog.into());
        for entry in index.catalog().entries() {
            assert_eq!(hits(&index, entry.name())[0], entry.name());
        }
    }
}
