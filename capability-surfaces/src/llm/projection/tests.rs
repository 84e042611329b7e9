//! Properties of the projections, over random schemas.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Map, Value, json};

use super::{Ordered, loose, strict};
use crate::llm::Provider;

/// A schema, a value of it, and that value as a strict OpenAI model must write it.
#[derive(Clone, Debug)]
struct Sample {
    schema: Value,
    value: Value,
    written: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Presence {
    Required,
    Given,
    LeftOut,
}

fn scalar() -> impl Strategy<Value = Sample> {
    let pairs = vec![
        (json!({ "type": "string", "maxLength": 9 }), json!("null")),
        (json!({ "type": "integer", "minimum": 0, "maximum": u64::MAX }), json!(u64::MAX - 1)),
        (json!({ "type": ["boolean", "null"] }), json!(null)),
        (json!({ "type": ["string", "null"], "enum": ["a", "b", null] }), json!("b")),
        (json!({ "const": "a" }), json!("a")),
        (json!({ "$ref": "#/$defs/Chain", "description": "A chain." }), json!({ "next": {} })),
    ];
    select(pairs).prop_map(|(schema, value)| {
        let written =
            if value.is_object() { json!({ "next": { "next": null } }) } else { value.clone() };
        Sample { schema, value, written }
    })
}

fn object(field: impl Strategy<Value = Sample>) -> impl Strategy<Value = Sample> {
    let presence = select(vec![Presence::Required, Presence::Given, Presence::LeftOut]);
    let names = select(vec!["a", "b", "properties", "é/"]);
    prop::collection::btree_map(names, (field, presence), 0..4).prop_map(|fields| {
        let (mut properties, mut value, mut written) = (json!({}), json!({}), json!({}));
        let mut required = Vec::new();
        for (name, (field, presence)) in fields {
            required.extend((presence == Presence::Required).then_some(name));
            // An optional null is the one value that the model cannot write.
            let is_sent = presence == Presence::Required || (presence == Presence::Given && !field.value.is_null());
            properties[name] = field.schema;
            written[name] = if is_sent { field.written } else { Value::Null };
            if is_sent {
                value[name] = field.value;
            }
        }
        let schema =
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
        Sample { schema, value, written }
    })
}

fn union(mut branches: Vec<Sample>, chosen: usize, is_tagged: bool) -> Sample {
    for (tag, Sample { schema, value, written }) in branches.iter_mut().enumerate() {
        if is_tagged && schema["type"] == "object" && schema["properties"].get("tag").is_none() {
            schema["properties"]["tag"] = json!({ "const": tag });
            schema["required"].as_array_mut().unwrap().push("tag".into());
            (value["tag"], written["tag"]) = (tag.into(), tag.into());
        }
    }
    let schemas: Value = branches.iter().map(|branch| branch.schema.clone()).collect();
    Sample { schema: json!({ "anyOf": schemas }), ..branches.swap_remove(chosen % branches.len()) }
}

fn input() -> impl Strategy<Value = Sample> {
    let any = scalar().prop_recursive(4, 32, 3, |inner| {
        let array =
            (inner.clone(), 0..3_usize, select(vec![json!("array"), json!(["array", "null"])]));
        let branches =
            prop::collection::vec(prop_oneof![object(inner.clone()), inner.clone()], 2..4);
        prop_oneof![
            object(inner),
            array.prop_map(|(item, length, kind)| Sample {
                schema: json!({ "type": kind, "items": item.schema }),
                value: vec![item.value; length].into(),
                written: vec![item.written; length].into(),
            }),
            (branches, any::<usize>(), any::<bool>())
                .prop_map(|(all, chosen, tagged)| union(all, chosen, tagged)),
        ]
    });
    object(any).prop_map(|mut sample| {
        let next = json!({ "next": { "$ref": "#/$defs/Chain" } });
        sample.schema["$defs"] = json!({ "Chain": { "type": "object", "properties": next, "additionalProperties": false } });
        sample
    })
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn the_inverse_gives_back_exactly_the_value_that_the_model_meant() {
    let (changed, ambiguous) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let outcome = runner(1_000).run(&input(), |Sample { schema, value, written }| {
        prop_assert!(jsonschema::is_valid(&schema, &value));
        prop_assert!(jsonschema::is_valid(&loose(Provider::Gemini, &schema), &value));
        let projected = match strict(Provider::OpenAiChat, &schema, false).unwrap() {
            Ok(projected) => projected,
            Err(obstacle) => {
                prop_assert!(obstacle.reason.contains("cannot be told apart"), "{obstacle:?}");
                ambiguous.set(ambiguous.get() + 1);
                return Ok(());
            }
        };
        prop_assert!(jsonschema::is_valid(&projected.schema, &written), "{}", projected.schema);
        let inverted = projected.inverse.and_then(|inverse| inverse.apply(&format!("{written:#}")));
        let inverted = inverted.map(|text| serde_json::from_str::<Value>(&text).unwrap());
        changed.set(changed.get() + usize::from(inverted.is_some()));
        prop_assert_eq!(inverted, (value != written).then_some(value));
        Ok(())
    });
    outcome.unwrap();
    assert!(
        changed.get() > 300 && (1..300).contains(&ambiguous.get()),
        "{changed:?} {ambiguous:?}"
    );
}

#[test]
fn no_provider_is_sent_look_around_or_a_back_reference_as_a_keyword() {
    for pattern in [r"^(?!\.)[a-z.]+@[a-z]+$", r"^(a|b)\1$", r"^[\w-.]+$"] {
        let properties = json!({ "to": { "type": "string", "pattern": pattern } });
        let schema = json!({ "type": "object", "properties": properties, "required": ["to"], "additionalProperties": false });
        let worded =
            json!({ "type": "string", "description": format!("(pattern: {})", json!(pattern)) });
        for &provider in Provider::ALL {
            let strict = strict(provider, &schema, false).map(|strict| strict.unwrap().schema);
            for projected in strict.into_iter().chain([loose(provider, &schema)]) {
                assert_eq!(projected["properties"]["to"], worded, "{provider}");
            }
        }
    }
}

/// This differs from `value` only while serde_json's `preserve_order` is on, as it is in a workspace build.
fn reversed(value: &Value) -> Value {
    match value {
        Value::Object(map) => map
            .iter()
            .rev()
            .map(|(key, it)| (key.clone(), reversed(it)))
            .collect::<Map<_, _>>()
            .into(),
        Value::Array(items) => items.iter().map(reversed).collect(),
        scalar => scalar.clone(),
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_order_of_a_schemas_keys() {
    let outcome =
        runner(200).run(&(input(), select(Provider::ALL)), |(Sample { schema, .. }, provider)| {
            let bytes = |schema: &Value| {
                let strict = strict(provider, schema, false)
                    .and_then(Result::ok)
                    .map(|strict| strict.schema);
                serde_json::to_string(&Ordered::new(&json!([loose(provider, schema), strict])))
                    .unwrap()
            };
            prop_assert_eq!(bytes(&schema), bytes(&reversed(&schema)));
            Ok(())
        });
    outcome.unwrap();
}
