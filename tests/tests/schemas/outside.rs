//! Schemas that another tool wrote.

use capability_runtime::schema::{InputSchema, OutputSchema, parse};
use serde_json::{Value, json};

pub fn check(schema: &InputSchema, arguments: Value) -> Result<Value, Vec<String>> {
    match schema.check(parse(&arguments.to_string(), 64).unwrap(), true) {
        Ok(arguments) => Ok(serde_json::from_str(&arguments.text).unwrap()),
        Err(issues) => Err(issues.into_iter().map(|issue| issue.path).collect()),
    }
}

fn refusal(schema: Value) -> String {
    InputSchema::from_json(schema).unwrap_err()[0].to_string()
}

#[test]
fn listed_properties_close_an_input_and_not_an_output() {
    let schema = json!({ "properties": {
        "listed": { "type": "object", "properties": { "a": true } },
        "free": { "type": "object" },
        "open": { "properties": { "a": {} }, "additionalProperties": true },
    } });
    let input = InputSchema::from_json(schema.clone()).unwrap();
    assert_eq!(input.json()["type"], "object");
    assert!(check(&input, json!({ "free": { "x": 1 }, "open": { "x": 1 } })).is_ok());
    assert_eq!(check(&input, json!({ "listed": { "x": 1 }, "y": 1 })).unwrap_err().len(), 2);
    assert!(OutputSchema::from_json(schema).unwrap().check(r#"{"listed":{"x":1},"y":1}"#).is_ok());
}

#[test]
fn closing_keeps_the_keys_that_parts_and_conditions_list() {
    let schema = InputSchema::from_json(json!({
        "allOf": [{ "properties": { "a": { "type": "integer" } } }, { "properties": { "b": {} } }],
        "oneOf": [{ "required": ["a"] }, { "required": ["b"] }],
        "if": { "properties": { "a": { "const": 1 } }, "required": ["a"] },
        "then": { "properties": { "c": {} }, "required": ["c"] },
    }))
    .unwrap();
    assert_eq!(check(&schema, json!({ "a": "1", "c": 2 })), Ok(json!({ "a": 1, "c": 2 })));
    for refused in
        [json!({ "a": 1 }), json!({ "a": 2, "b": 2 }), json!({ "b": 1, "d": 1 }), json!({})]
    {
        assert!(check(&schema, refused).is_err());
    }
}

#[test]
fn earlier_drafts_and_any_local_pointer_are_understood() {
    let schema = InputSchema::from_json(json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "definitions": { "a b": { "type": "integer", "minimum": 0, "exclusiveMinimum": true } },
        "properties": {
            "pair": { "items": [{ "$ref": "#/definitions/a%20b" }], "additionalItems": false },
            "same": { "$ref": "#/properties/pair/items/0", "maximum": 5 },
            "next": { "$ref": "#" },
        },
        "dependencies": { "same": ["pair"] },
    }))
    .unwrap();
    assert!(check(&schema, json!({ "next": { "pair": [1], "same": 5 } })).is_ok());
    for (refused, path) in [
        (json!({ "pair": [0] }), "/pair/0"),
        (json!({ "pair": [1, 1] }), "/pair/1"),
        (json!({ "pair": [1], "same": 6 }), "/same"),
        (json!({ "next": { "same": 1 } }), "/next"),
        (json!({ "next": { "other": 1 } }), "/next/other"),
    ] {
        assert_eq!(check(&schema, refused).unwrap_err(), [path]);
    }
}

#[test]
fn nothing_is_fetched_and_nothing_unbounded_is_accepted() {
    let property = |schema: Value| json!({ "properties": { "a": schema } });
    let deep = (0..40_000).fold(json!({}), |inner, _| Value::from_iter([("not", inner)]));
    for (schema, reason) in [
        (property(json!({ "$ref": "other.json" })), "nothing is fetched"),
        (property(json!({ "$ref": "#/$defs/missing" })), "nothing is fetched"),
        (property(json!({ "$dynamicRef": "#a" })), "not supported"),
        (property(json!({ "pattern": "^(?=a)(a|b" })), "cannot be read"),
        (property(json!({ "type": "text" })), "not valid JSON Schema"),
        (
            json!({ "properties": { "a": { "$ref": "#" } }, "unevaluatedProperties": false }),
            "exponential",
        ),
        (json!({ "anyOf": [{ "$ref": "#" }] }), "alternative of itself"),
        (json!({ "type": "array" }), "must be an object"),
        (json!(5), "must be a JSON object"),
        (deep, "levels deep"),
    ] {
        let error = refusal(schema);
        assert!(error.contains(reason), "{error}");
    }
}

/// An input whose fields all have one named type.
fn using(definition: Value, fields: usize) -> Value {
    let properties: Value =
        (0..fields).map(|n| (format!("p{n}"), json!({ "$ref": "#/$defs/T" }))).collect();
    json!({ "properties": properties, "$defs": { "T": definition } })
}

/// A schema that takes this many bytes in a list, with its comma.
fn of_size(bytes: usize) -> Value {
    json!({ "description": "x".repeat(bytes - r#"{"description":""},"#.len()) })
}

fn lists(levels: usize) -> Value {
    (1..levels).fold(json!({}), |inner, _| json!({ "type": "array", "items": inner }))
}

#[test]
fn a_named_type_is_written_in_place_up_to_64_kib_and_64_levels() {
    let is_in_place = |definition| {
        InputSchema::from_json(using(definition, 1)).unwrap().json().get("$defs").is_none()
    };
    assert!(is_in_place(of_size(64 << 10)) && !is_in_place(of_size((64 << 10) + 1)));
    assert!(is_in_place(lists(64)) && !is_in_place(lists(65)));
}

#[test]
fn a_schema_is_built_up_to_each_limit_on_the_work_and_not_past_it() {
    let named = |count| {
        let properties: Value = (0..count)
            .map(|n| (format!("p{n}"), json!({ "$ref": format!("#/$defs/{n}") })))
            .collect();
        let definitions: Value = (0..count).map(|n| (format!("{n}"), json!({}))).collect();
        json!({ "properties": properties, "$defs": definitions })
    };
    // Two levels for each named type: the reference to it, and the type itself.
    let chained = |innermost: Value| {
        let to = |n: usize| json!({ "$ref": format!("#/$defs/{n}") });
        let mut definitions: Value = (1..64)
            .map(|n| (format!("{n}"), json!({ "type": "array", "items": to(n + 1) })))
            .collect();
        definitions["64"] = innermost;
        json!({ "properties": { "a": to(1) }, "$defs": definitions })
    };
    let written = |levels: usize| json!({ "properties": { "a": lists(levels - 2) } });
    for (within, past, reason) in [
        (named(1_000), named(1_001), "more than 1000 named types"),
        (using(of_size(64 << 10), 128), using(of_size(64 << 10), 129), "passes 8 MiB"),
        (chained(lists(1)), chained(lists(2)), "more than 128 levels"),
        (written(127), written(128), "more than 127 levels"),
    ] {
        assert_eq!(InputSchema::from_json(within).err().map(|it| it[0].to_string()), None);
        let error = refusal(past);
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn parts_that_overlap_at_every_level_cannot_make_a_refusal_slow() {
    let part = json!({ "properties": { "a": { "$ref": "#" }, "n": { "type": "integer" } } });
    let schema = InputSchema::from_json(json!({ "allOf": [part, part] })).unwrap();
    let nested = |n: Value| (0..60).fold(json!({ "n": n }), |inner, _| json!({ "a": inner }));
    assert!(check(&schema, nested(json!(1))).is_ok());
    assert!(check(&schema, nested(json!("1"))).is_err());
}

#[test]
fn the_stable_schema_does_not_depend_on_the_order_of_keys() {
    fn reversed(value: &Value) -> Value {
        match value {
            Value::Object(map) => map.iter().rev().map(|(key, it)| (key, reversed(it))).collect(),
            Value::Array(items) => items.iter().map(reversed).collect(),
            other => other.clone(),
        }
    }
    let to = |name: &str| json!({ "$ref": format!("#/$defs/{name}"), "description": name });
    let schema = json!({
        "properties": { "x": to("A"), "y": to("B"), "z": to("C") },
        "$defs": {
            "A": { "properties": { "b": to("B"), "c": to("C") } },
            "B": { "items": to("A") },
            "C": { "type": "string", "description": "Plain." },
        },
    });
    let stable = |schema| InputSchema::from_json(schema).unwrap().stable().to_string();
    assert_eq!(stable(reversed(&schema)), stable(schema));
}

#[test]
fn a_secret_under_a_condition_hides_the_whole_value() {
    let secret = json!({ "properties": { "key": { "x-secret": true } } });
    let schema = json!({ "properties": { "id": {}, "auth": { "if": {}, "then": secret } } });
    let result = r#"{"id":1,"auth":{"key":"hunter2"}}"#;
    assert_eq!(
        OutputSchema::from_json(schema.clone()).unwrap().redact(result.to_owned()),
        r#"{"id":1}"#
    );
    assert_eq!(
        InputSchema::from_json(schema).unwrap().mask(result),
        r#"{"id":1,"auth":"[secret]"}"#
    );
}

#[test]
#[ignore = "needs GITHUB_MCP_DATA"]
fn every_schema_of_github_s_server_is_accepted_and_only_closed() {
    fn reopened(schema: &Value) -> Value {
        match schema {
            Value::Object(map) => {
                let kept = map
                    .iter()
                    .filter(|(key, value)| *key != "additionalProperties" || **value != false);
                kept.map(|(key, value)| (key, reopened(value))).collect()
            }
            Value::Array(items) => items.iter().map(reopened).collect(),
            other => other.clone(),
        }
    }
    let listing: Value = capability_tests::github_mcp("tools.json").parse().unwrap();
    let tools = listing["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 117);
    for tool in tools {
        let schema = InputSchema::from_json(tool["inputSchema"].clone()).unwrap();
        assert_eq!(reopened(schema.json()), reopened(&tool["inputSchema"]), "{}", tool["name"]);
        assert!(
            check(&schema, json!({ "unlisted": 1 })).unwrap_err().contains(&"/unlisted".to_owned())
        );
    }
}

#[test]
fn a_dialect_whose_keywords_would_not_be_enforced_is_refused() {
    let under = |dialect| InputSchema::from_json(json!({"$schema": dialect, "type": "object"}));
    under("http://json-schema.org/draft-04/schema#").unwrap();
    let refusal = under("http://json-schema.org/draft-03/schema#").unwrap_err();
    assert!(refusal[0].to_string().contains("drafts from 4 to 2020-12"));
}
