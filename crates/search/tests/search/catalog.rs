use std::collections::{BTreeMap, HashSet};

use proptest::prelude::*;
use serde_json::{Value, json};
use toolscout_search::{Resolution, catalog_file, names};

use crate::{catalog_of, index_of, seeded};

const NAME: &str = "[ab_]{1,4}|[a1@/.é ]{1,5}|[a-c]{60,70}";

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn every_tool_gets_its_own_portable_name(
        servers in prop::collection::btree_map(NAME, prop::collection::btree_set(NAME, 1..5), 1..5),
    ) {
        let rows: Vec<_> = servers.iter().flat_map(|(server, tools)| tools.iter().map(|tool| (server.as_str(), tool.as_str(), ""))).collect();
        let index = index_of(&rows);
        let mut seen = HashSet::new();
        for (id, entry) in index.catalog().entries().iter().enumerate() {
            prop_assert!(names::is_portable(entry.name()) && seen.insert(entry.name()), "{}", entry.name());
            prop_assert!(names::may_belong_to(entry.name(), &entry.server().name), "{}", entry.name());
            prop_assert_eq!(index.catalog().resolve(&format!("mcp__{}", entry.name())), Resolution::Tool(id));
        }
    }
}

#[test]
fn clashing_names_do_not_depend_on_order() {
    let names = |rows: &[(&str, &str, &str)]| -> BTreeMap<_, _> {
        let index = index_of(rows);
        index
            .catalog()
            .entries()
            .iter()
            .map(|entry| (entry.server().name.clone(), entry.name().to_owned()))
            .collect()
    };
    let (first, second) = (("a__b", "c", ""), ("a", "b__c", ""));
    assert_eq!(names(&[first, second]), names(&[second, first]));
    assert_eq!(
        index_of(&[first, second]).catalog().resolve("a__b__c"),
        Resolution::Ambiguous(vec![0, 1])
    );
}

#[test]
fn every_provider_s_tool_array_reads_alike() {
    let schema = json!({"type": "object", "required": ["city"]});
    let mcp = json!({"name": "weather", "description": "Forecast", "inputSchema": schema});
    let function = json!({"name": "weather", "description": "Forecast", "parameters": schema});
    let files = [
        json!({"tools": [mcp]}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [mcp]}}),
        json!([{"name": "weather", "description": "Forecast", "input_schema": schema}]),
        json!([{"type": "function", "function": function}]),
        json!([{"type": "function", "name": "weather", "description": "Forecast", "parameters": schema}]),
    ];
    for file in files {
        let written: Value =
            serde_json::from_str(&catalog_file::write(&catalog_of(&file))).unwrap();
        assert_eq!(written["servers"][0]["tools"], json!([mcp]), "{file}");
    }
}

#[test]
fn a_malformed_tool_costs_only_itself() {
    let file = r#"[{"name":"good"},7,{"description":"no name"},{"name":"bad","inputSchema":[]},{"name":"good"}]"#;
    let mut reasons = Vec::new();
    let servers = catalog_file::read(file, |_, skipped| reasons.push(skipped.to_string())).unwrap();
    assert_eq!((servers[0].tools.len(), reasons.len()), (1, 4));
    assert!(reasons[2].contains("bad") && reasons[2].contains("inputSchema"), "{reasons:?}");
}
