use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Map, Value, json};
use toolscout_json::Raw;
use toolscout_search::signature;

use crate::{seeded, signature_reader};

const KEYS: [&str; 3] = ["a", "b", "odd key"];

fn render(schema: &Value) -> String {
    signature(Raw::parse(&schema.to_string()).unwrap())
}

/// Few enough values that random ones often stand on either side of a constraint.
fn scalar() -> impl Strategy<Value = Value> {
    select(
        json!([null, true, 0, 1, 2, 3, 1.5, "", "a", "ab", "b/c", "x\"y"])
            .as_array()
            .unwrap()
            .clone(),
    )
}

fn instance() -> impl Strategy<Value = Value> {
    scalar().prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            members(inner)
        ]
    })
}

fn members(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec((select(&KEYS[..]), values), 0..4).prop_map(Value::from_iter)
}

fn one(
    keyword: &'static str,
    values: impl Strategy<Value = impl Into<Value>> + 'static,
) -> BoxedStrategy<Value> {
    values.prop_map(move |value| json!({keyword: value.into()})).boxed()
}

/// A few keywords merged into one schema, so that they meet in every combination.
fn merged(keywords: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec(keywords, 0..4).prop_map(|parts| {
        let keywords = parts.iter().flat_map(|part| part.as_object().unwrap().clone());
        let mut schema: Map<_, _> = keywords.collect();
        // A signature reads `properties` as "an object", which is stricter, not looser.
        if schema.contains_key("properties") {
            schema.entry("type").or_insert("object".into());
        }
        schema.into()
    })
}

fn flat_keyword() -> BoxedStrategy<Value> {
    let types = vec!["string", "number", "integer", "boolean", "null", "object", "array"];
    let counts = [
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minProperties",
        "maxProperties",
    ];
    prop_oneof![
        3 => one("type", select(types.clone())),
        1 => one("type", subsequence(types, 1..4)),
        1 => one("enum", prop::collection::vec(instance(), 1..4)),
        1 => one("const", scalar()),
        3 => (select(counts.to_vec()), 1..3).prop_map(|(keyword, count)| json!({keyword: count})),
        1 => one("pattern", select(vec!["^a", "b/c", r"\w\w"])),
        1 => one("uniqueItems", any::<bool>()),
        1 => one("required", subsequence(KEYS.to_vec(), 0..3)),
        1 => one("default", instance()),
        1 => one("description", select(vec!["plain", "two\nlines } // */"])),
    ]
    .boxed()
}

fn schema(references: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![6 => merged(flat_keyword()), 1 => any::<bool>().prop_map(Value::from)];
    leaf.prop_recursive(3, 16, 3, move |inner| {
        let several = || prop::collection::vec(inner.clone(), 1..3);
        let reference = match references {
            [] => flat_keyword(),
            _ => one("$ref", select(references)),
        };
        merged(prop_oneof![
            6 => flat_keyword(),
            4 => one("properties", members(inner.clone())),
            2 => one("additionalProperties", inner.clone()),
            2 => inner.clone().prop_map(|items| json!({"type": "array", "items": items})),
            1 => one("prefixItems", several()),
            1 => one("anyOf", several()),
            1 => one("oneOf", several()),
            1 => one("allOf", several()),
            1 => one("not", inner.clone()),
            1 => (inner.clone(), inner.clone()).prop_map(|(test, then)| json!({"if": test, "then": then})),
            1 => inner.clone().prop_map(|values| json!({"type": "object", "patternProperties": {"^a": values}, "additionalProperties": false})),
            1 => reference,
        ])
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_signature_accepts_exactly_what_its_schema_does(
        argument in schema(&["#/$defs/first", "#/$defs/First", "#/$defs/tree"]),
        definitions in [schema(&[]), schema(&[])],
        values in prop::collection::vec(instance(), 24),
    ) {
        let tree = json!({"type": ["array", "integer"], "items": {"$ref": "#/$defs/tree"}});
        let original = json!({
            "type": "object",
            "properties": {"x": argument},
            "$defs": {"first": definitions[0], "First": definitions[1], "tree": tree},
        });
        let text = render(&original);
        let before = jsonschema::validator_for(&original).unwrap();
        let after = jsonschema::validator_for(&signature_reader::read(&text)).unwrap();
        for value in values {
            let arguments = json!({"x": value});
            prop_assert_eq!(before.is_valid(&arguments), after.is_valid(&arguments), "{} on\n{}", arguments, text);
        }
    }

    #[test]
    fn any_json_at_all_renders(schema in members(instance()), keyword in select(vec!["type", "properties", "items", "enum", "required", "$ref", "anyOf"])) {
        let schema = json!({"properties": {"x": {keyword: schema}}, keyword: schema["a"]});
        prop_assert!(render(&schema).starts_with("arguments"));
    }
}

#[test]
fn a_signature_reads_like_typescript() {
    let schema = r##"{"type":"object","additionalProperties":false,"required":["id"],"properties":{
        "id":{"type":"string","pattern":"^\\d+$","description":"The order's\n number"},
        "limit":{"type":"integer","maximum":123456789012345678901234567890,"default":10,"title":"Limit"},
        "tags":{"type":"array","items":{"enum":["new","paid"]}},
        "owner":{"$ref":"#/$defs/user"}},
        "$defs":{"user":{"type":"object","properties":{"name":{"type":["string","null"]}}},"unused":{}}}"##;
    let expected = r#"arguments: strict {
 id: string(pattern=/^\d+$/) // The order's number
 limit?: integer(maximum=123456789012345678901234567890) = 10
 tags?: ("new" | "paid")[]
 owner?: User
}
type User = {name?: string | null}
"#;
    assert_eq!(signature(Raw::parse(schema).unwrap()), expected);
}

#[test]
fn what_the_notation_cannot_say_is_shown_as_json() {
    for schema in [
        json!({"properties": {"a": {"$ref": "other.json"}}}),
        json!({"unevaluatedProperties": false}),
    ] {
        assert_eq!(render(&schema), format!("arguments, as JSON Schema: {schema}\n"));
    }
}

#[test]
fn a_tab_in_a_pattern_cannot_pass_for_spaces() {
    let text = render(&json!({"properties": {"a": {"type": "string", "pattern": "^\t"}}}));
    assert!(text.contains(r#"pattern="^\t""#), "{text}");
}
