//! Laws that hold for any arguments. The seed is fixed, so a failure repeats.

use std::collections::BTreeMap;

use capability_runtime::prelude::*;
use capability_runtime::schema::{InputSchema, OutputSchema, canonical, parse};
use capability_tests::fuzz::{holds, pointers};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::calls::schema_of;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Key {
    Number(i64),
    Name(String),
    Parts(Vec<u8>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op")]
enum Step {
    Stop,
    Add {
        #[schemars(range(max = 10))]
        by: u8,
    },
    Run(Box<Job>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Job {
    id: u64,
    key: Key,
    ratio: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pin: Option<Secret<u8>>,
    flags: BTreeMap<String, bool>,
    steps: Vec<Step>,
    meta: Value,
}

fn scalar() -> impl Strategy<Value = Value> {
    let scalars = json!([
        null,
        true,
        0,
        7,
        -1,
        300,
        7.0,
        7.5,
        u64::MAX,
        "7",
        "7.0",
        "true",
        "null",
        "[7]",
        "{}",
        "Stop",
        "é\"",
        [],
        {}
    ]);
    select(scalars.as_array().unwrap().clone())
}

/// A valid job, with up to three of its values replaced, quoted, removed or given a stray key.
fn job() -> impl Strategy<Value = Value> {
    prop::collection::vec((any::<Index>(), 0..5, scalar()), 0..4).prop_map(|changes| {
        let inner = json!({ "op": "Run", "id": 2, "key": [1], "ratio": 1.0, "flags": {}, "steps": [], "meta": "7" });
        let steps = json!([{ "op": "Stop" }, { "op": "Add", "by": 3 }, inner]);
        let mut job = json!({ "id": 1, "key": "7", "ratio": 0.5, "pin": 4, "flags": { "a": true }, "steps": steps, "meta": [1.0] });
        for (place, change, scalar) in changes {
            let places = pointers(&job);
            match (change, job.pointer_mut(place.get(&places).as_str()).unwrap()) {
                (0 | 1, value) => *value = value.to_string().into(),
                (2, Value::Object(object)) => drop(object.insert("by".to_owned(), scalar)),
                (3, Value::Object(object)) => drop(object.remove("id")),
                (_, value) => *value = scalar,
            }
        }
        job
    })
}

#[test]
fn what_passes_satisfies_the_advertised_schema_and_decodes_to_the_same_value() {
    let schema = schema_of::<Job>().unwrap();
    let advertised = jsonschema::validator_for(schema.json()).unwrap();
    let repaired = std::cell::Cell::new(0);
    holds(job(), |sent| {
        let text = sent.to_string();
        match schema.check(parse(&text, 64).unwrap(), true) {
            Ok(arguments) => {
                repaired.set(repaired.get() + usize::from(!arguments.repairs.is_empty()));
                assert!(advertised.is_valid(&serde_json::from_str(&arguments.text).unwrap()));
                let decoded: Job = serde_json::from_str(&arguments.text).unwrap();
                // An `f64` rounds a long integer, and a null `pin` is written as none.
                if ![r#""ratio":18"#, r#""pin":null"#].iter().any(|it| arguments.text.contains(it))
                {
                    assert_eq!(
                        canonical(&serde_json::to_string(&decoded).unwrap()),
                        canonical(&arguments.text)
                    );
                }
            }
            Err(issues) => assert_ne!(issues[0].message, "the value does not match the schema"),
        }
    });
    assert!(repaired.get() > 100, "only {} cases were repaired", repaired.get());
}

#[test]
fn a_valid_value_is_never_repaired_and_without_repair_an_invalid_one_never_passes() {
    let schema = schema_of::<Job>().unwrap();
    let advertised = jsonschema::validator_for(schema.json()).unwrap();
    holds(job(), |sent| {
        let text = sent.to_string();
        let check = |repair| schema.check(parse(&text, 64).unwrap(), repair);
        assert_eq!(check(false).is_ok(), advertised.is_valid(&sent));
        if advertised.is_valid(&sent) {
            let arguments = check(true).unwrap();
            assert_eq!(
                (canonical(&arguments.text), arguments.repairs),
                (canonical(&text), Vec::new())
            );
        }
    });
}

#[test]
fn arbitrary_text_never_panics() {
    let input = schema_of::<Job>().unwrap();
    let output = OutputSchema::of(
        |generator| generator.subschema_for::<Job>(),
        capability_runtime::schema::Reach::Fields,
    )
    .unwrap();
    let piece = select(vec![
        "{", "}", "[", "]", "\"", "\\", ":", ",", "-", "e", "E9", ".", "0", "é", "\\u", "\n", "$",
        "\0",
    ]);
    let damaged = (job(), prop::collection::vec((any::<Index>(), piece, any::<bool>()), 0..3))
        .prop_map(|(job, edits)| {
            let mut bytes = job.to_string().into_bytes();
            for (place, piece, overwrite) in edits {
                let at = place.index(bytes.len());
                bytes.splice(at..at + usize::from(overwrite), piece.bytes());
            }
            bytes
        });
    holds(prop_oneof![4 => damaged, 1 => any::<Vec<u8>>()], |bytes| {
        let text = String::from_utf8_lossy(&bytes);
        if let Ok(parsed) = parse(&text, 64) {
            drop(input.check(parsed, true));
        }
        drop(output.check(&text));
        assert_eq!(canonical(&canonical(&text)), canonical(&text));
        for concealed in [input.mask(&text).into_owned(), output.redact(text.to_string())] {
            serde_json::from_str::<Value>(&concealed).unwrap();
        }
    });
}

#[test]
fn an_arbitrary_outside_schema_is_refused_or_works() {
    let keywords = [
        "type",
        "properties",
        "items",
        "prefixItems",
        "anyOf",
        "oneOf",
        "allOf",
        "not",
        "if",
        "then",
        "required",
        "additionalProperties",
        "patternProperties",
        "dependencies",
        "$ref",
        "$defs",
        "enum",
        "const",
        "minimum",
        "exclusiveMinimum",
        "default",
        "x-secret",
        "id",
        "key",
    ];
    let leaf = prop_oneof![
        scalar(),
        select(vec!["#", "#/properties", "#/$defs/id", "object", "integer"]).prop_map(Value::from)
    ];
    let value = leaf.prop_recursive(4, 16, 3, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 1..3).prop_map(Value::from),
            3 => prop::collection::vec((select(keywords.to_vec()), inner), 0..3).prop_map(Value::from_iter),
        ]
    });
    holds((value, job()), |(schema, sent)| {
        let text = sent.to_string();
        if let Ok(input) = InputSchema::from_json(schema.clone()) {
            drop((input.check(parse(&text, 64).unwrap(), true), input.mask(&text)));
        }
        if let Ok(output) = OutputSchema::from_json(schema) {
            drop(output.check(&text));
            serde_json::from_str::<Value>(&output.redact(text)).unwrap();
        }
    });
}
