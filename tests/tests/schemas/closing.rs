//! Closing an outside tool's input refuses unknown keys, and never accepts what the tool's own schema refused.

use std::cell::Cell;

use capability_runtime::schema::InputSchema;
use capability_tests::fuzz::holds;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::outside::check;

#[track_caller]
fn takes(schema: Value, accepted: Value, refused: Value) {
    let input = InputSchema::from_json(schema).unwrap();
    for (values, verdict) in [(accepted, true), (refused, false)] {
        for value in values.as_array().unwrap() {
            assert_eq!(check(&input, value.clone()).is_ok(), verdict, "{value} {}", input.json());
        }
    }
}

fn object(key: &str, member: Value) -> Value {
    json!({"type": "object", "properties": {key: member}, "required": [key]})
}

#[test]
fn a_value_that_matches_two_branches_of_a_one_of_stays_refused() {
    takes(
        json!({"oneOf": [{"properties": {"id": {}}, "required": ["id"]}, {"required": ["all"]}]}),
        json!([{"id": 1}, {"all": true}]),
        json!([{"id": 1, "all": true}, {"id": 1, "other": 1}, {}]),
    );
}

#[test]
fn the_keys_of_two_any_of_branches_may_go_together_at_any_depth() {
    let under = |key| object("filter", object(key, json!({})));
    takes(
        json!({"anyOf": [object("id", json!({})), object("name", json!({}))]}),
        json!([{"id": 1}, {"name": 1}, {"id": 1, "name": 1}]),
        json!([{"id": 1, "other": 1}, {}]),
    );
    for keyword in ["anyOf", "allOf"] {
        takes(
            json!({keyword: [under("id"), under("name")]}),
            json!([{"filter": {"id": 1, "name": 1}}]),
            json!([{"filter": {"id": 1, "name": 1, "other": 1}}]),
        );
    }
}

#[test]
fn each_variant_of_a_tagged_union_takes_only_its_own_keys() {
    let variant = |tag, key: &str| json!({"type": "object", "properties": {"kind": {"const": tag}, key: {}}, "required": ["kind"]});
    for keyword in ["anyOf", "oneOf"] {
        let schema = json!({keyword: [variant("card", "number"), variant("bank", "iban")]});
        let advertised = InputSchema::from_json(schema.clone()).unwrap().json().clone();
        assert_eq!(advertised.as_object().unwrap().len(), 3, "{advertised}");
        takes(schema, json!([{"kind": "bank", "iban": 1}]), json!([{"kind": "card", "iban": 1}]));
    }
}

#[test]
fn a_key_that_only_a_condition_or_a_dependency_names_is_allowed() {
    takes(
        json!({
            "properties": {"card": {}},
            "dependentRequired": {"card": ["expiry"]},
            "if": {"required": ["gift"]}, "then": {"required": ["card"]},
        }),
        json!([{"card": 1, "expiry": 1, "gift": 1}]),
        json!([{"card": 1}, {"gift": 1}, {"other": 1}]),
    );
}

#[test]
fn a_recursive_type_is_closed_where_it_is_a_value_and_not_where_it_is_a_test_or_a_part() {
    let node = json!({"$ref": "#/$defs/Node"});
    takes(
        json!({
            "properties": {
                "tree": node,
                "anything_else": {"not": node},
                "labelled": {"allOf": [node, {"properties": {"label": {}}}]},
            },
            "$defs": {"Node": {"properties": {"id": {}, "next": node}, "required": ["id"]}},
        }),
        json!([{"anything_else": {"x": 1}}, {"labelled": {"id": 1, "label": 1, "next": {"id": 2}}}]),
        json!([
            {"tree": {"id": 1, "next": {"id": 2, "x": 1}}},
            {"anything_else": {"id": 1, "x": 1}},
            {"labelled": {"id": 1, "x": 1}},
            {"labelled": {"id": 1, "next": {"id": 2, "label": 1}}},
        ]),
    );
}

const KEYS: [&str; 3] = ["a", "b", "c"];

/// Few keys and values, so that a schema and a value often have to do with each other.
fn schemas() -> impl Strategy<Value = Value> {
    let leaves = json!([
        {}, {}, {"type": "object"}, {"type": "array"}, {"const": 1}, {"const": 1.0}, {"const": 2},
        {"required": ["a"]}, {"required": ["b"]}, {"properties": {"a": {}}}, {"properties": {"b": {}}},
        {"properties": {"a": {"const": 1}}, "required": ["a"]}, {"properties": {"a": {"const": 2}, "c": {}}},
        {"properties": {"c": {"$ref": "#/$defs/T"}}}, {"items": {"$ref": "#/$defs/T"}},
        {"$ref": "#/$defs/U"}, {"maxContains": 1}, {"dependentRequired": {"a": ["c"]}},
        {"additionalProperties": false}, {"unevaluatedProperties": false},
    ]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(3, 16, 3, |inner| {
        let one = select(vec![
            "not",
            "if",
            "then",
            "else",
            "items",
            "contains",
            "additionalProperties",
            "unevaluatedProperties",
        ]);
        let several = select(vec!["oneOf", "oneOf", "anyOf", "allOf", "prefixItems"]);
        let named =
            select(vec!["properties", "properties", "patternProperties", "dependentSchemas"]);
        let keyword = prop_oneof![
            (one, inner.clone()).prop_map(|(keyword, it)| json!({keyword: it})),
            (several, prop::collection::vec(inner.clone(), 1..4))
                .prop_map(|(keyword, it)| json!({keyword: it})),
            (named, select(&KEYS[..]), inner.clone())
                .prop_map(|(keyword, key, it)| json!({keyword: {key: it}})),
            inner,
        ];
        prop::collection::vec(keyword, 1..3).prop_map(|parts| {
            parts.iter().flat_map(|part| part.as_object().unwrap().clone()).collect()
        })
    })
}

fn values() -> impl Strategy<Value = Value> {
    select(vec![json!(1), json!(2), json!({})]).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            3 => prop::collection::btree_map(select(&KEYS[..]), inner.clone(), 0..4).prop_map(|it| json!(it)),
            1 => prop::collection::vec(inner, 0..3).prop_map(Value::from),
        ]
    })
}

#[test]
fn closing_never_accepts_what_the_schema_refused() {
    let (accepted, closed_out) = (Cell::new(0), Cell::new(0));
    holds(
        (schemas(), schemas(), prop::collection::vec(values(), 30)),
        |(schema, named, values)| {
            let recursive =
                json!({"properties": {"a": {}, "c": {"$ref": "#/$defs/U"}}, "required": ["a"]});
            let schema =
                json!({"properties": {"v": schema}, "$defs": {"T": named, "U": recursive}});
            let Ok(input) = InputSchema::from_json(schema.clone()) else { return };
            let original = jsonschema::draft202012::new(&schema).unwrap();
            for value in values {
                let sent = json!({"v": value});
                match check(&input, sent.clone()) {
                    Ok(run) => {
                        assert!(original.is_valid(&run), "{run} passes {}", input.json());
                        accepted.update(|n| n + 1);
                    }
                    Err(_) => closed_out.update(|n| n + usize::from(original.is_valid(&sent))),
                }
            }
        },
    );
    assert!(accepted.get() > 5_000 && closed_out.get() > 500, "{accepted:?} {closed_out:?}");
}
