#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value};
use toolscout_json::{Object, ObjectWriter, Outline, Raw, nests_deeper_than};

const TEXT: &str = r#"[a-c "\\{}\[\]\né😀]{0,6}"#;

fn object() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        TEXT.prop_map(Value::from)
    ];
    let members = |values| {
        prop::collection::vec((TEXT, values), 0..4)
            .prop_map(|members| Value::Object(Map::from_iter(members)))
    };
    let value = leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            members(inner)
        ]
    });
    members(value.boxed())
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn splitting_and_joining_changes_nothing(value in object()) {
        let text = value.to_string();
        let object = Object::parse(&text).unwrap();
        prop_assert_eq!(&ObjectWriter::new().members(&object, &[]).finish(), &text);
    }

    #[test]
    fn compact_undoes_pretty_printing(value in object()) {
        let pretty = format!("{value:#}").replace('é', "\\u00e9");
        prop_assert_eq!(Raw::parse(&pretty).unwrap().compact(), value.to_string());
    }

    #[test]
    fn nesting_is_measured_exactly(value in object()) {
        let text = value.to_string();
        prop_assert!(nests_deeper_than(&text, depth(&value) - 1));
        prop_assert!(!nests_deeper_than(&text, depth(&value)));
    }

    #[test]
    fn the_outline_finds_the_id_however_the_text_is_cut(value in object(), piece in 1..9usize) {
        let text = format!(r#"{{"result":{{"id":1,"value":{value}}},"id":"a\"b"}}"#);
        let mut outline = Outline::default();
        text.as_bytes().chunks(piece).for_each(|piece| outline.feed(piece));
        let id = outline.members().unwrap().str("id").unwrap();
        prop_assert_eq!(id, "a\"b");
    }
}

#[test]
fn half_a_surrogate_pair_costs_only_that_character() {
    let text = Raw::parse(r#""cut \ud83d here""#).unwrap().as_str().unwrap();
    assert!(text.starts_with("cut \u{fffd}") && text.ends_with(" here"), "{text}");
}
