#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value};
use toolscout_json::{Object, ObjectWriter, Outline, Raw, nests_deeper_than, quote};

const TEXT: &str = r#"[a-c "\\{}\[\],:\né😀]{0,6}|[\\"a]{0,150}"#;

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
    fn valid_text_splits_as_the_parser_splits_it(value in object(), indent in 0..64usize) {
        for text in [value.to_string(), format!("{value:#}")] {
            let text = text.replacen('{', &format!("{{{:indent$}", ""), 1);
            let (split, parsed) = (Object::trusted(&text), Object::parse(&text).unwrap());
            prop_assert!(split.iter().eq(parsed.iter()), "{split:?}");
            for (key, member) in split.iter() {
                let read = |item: &Raw<'_>| item.text().parse::<Value>().unwrap();
                let items = member.as_array().map(|items| items.iter().map(read).collect());
                prop_assert_eq!(items.as_ref(), value[key].as_array());
            }
        }
    }

    #[test]
    fn text_that_was_wrongly_trusted_gives_only_parts_of_itself(text in r#"[{\[][{}\[\]",:\\é ]{0,200}"#) {
        let items = Raw::trusted(&text).as_array().unwrap_or_default();
        let object = Object::trusted(&text);
        let mut parts = items.into_iter().chain(object.iter().map(|(_, value)| value));
        prop_assert!(parts.all(|part| text.contains(part.text())));
    }

    #[test]
    fn quoting_is_that_of_serde_json(text in r#"[\x00-\x7fé😀]{0,80}|[a-z]{0,80}[\t"\\]?"#) {
        prop_assert_eq!(quote(&text), Value::from(text).to_string());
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
