use serde_json::{Map, Value, json};

use crate::fixture::{input_changes, lines, tool_changes, verdict};

fn holding(field: Value) -> Value {
    json!({"type": "object", "properties": {"x": field}})
}

#[track_caller]
fn input(old: Value, new: Value, expected: &[&str]) {
    assert_eq!(lines(&input_changes(&holding(old), &holding(new))), expected);
}

#[track_caller]
fn output(old: Value, new: Value, expected: &[&str]) {
    assert_eq!(
        lines(&tool_changes(json!({"outputSchema": old}), json!({"outputSchema": new}))),
        expected
    );
}

const REWRITTEN: &str =
    "input: the schema is written differently and takes the same values [neutral]";

#[test]
fn a_message_names_the_field_and_both_values() {
    let rows = |most| json!({"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer", "maximum": most}}}});
    input(rows(10), rows(50), &["input.x[].n: maximum changed from 10 to 50 [widening]"]);
    input(
        json!({"type": "number"}),
        json!({"type": "integer"}),
        &["input.x: type changed from number to integer [narrowing, breaking]"],
    );
    input(
        json!({"enum": ["a", "b"]}),
        json!({"enum": ["b", "c"]}),
        &[
            r#"input.x: gains "c" and loses "a" (was ["a", "b"], is now ["b", "c"]) [widening, breaking]"#,
        ],
    );
    input(
        json!({"type": "string", "pattern": "^a"}),
        json!({"type": "string", "pattern": "^b"}),
        &[r#"input.x: pattern changed from "^a" to "^b" [widening, breaking]"#],
    );
}

#[test]
fn an_object_that_lists_properties_is_closed_unless_it_says_otherwise() {
    let (none, one) = (json!({"properties": {}}), json!({"properties": {"a": {}}}));
    input(none.clone(), one.clone(), &["input.x.a: was absent, is now optional [widening]"]);
    input(
        one.clone(),
        none.clone(),
        &["input.x.a: was optional, is now absent [narrowing, breaking]"],
    );
    input(
        none,
        json!({"properties": {"a": {}}, "required": ["a"]}),
        &["input.x.a: was absent, is now required [widening, breaking]"],
    );
    input(
        one.clone(),
        json!({"properties": {"a": {}}, "additionalProperties": true}),
        &["input.x.*: was absent, is now optional [widening]"],
    );
    input(one, json!({"properties": {"a": {}}, "additionalProperties": false}), &[REWRITTEN]);
}

#[test]
fn parts_of_one_object_are_closed_together() {
    let parts = |most| json!({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {"type": "integer", "maximum": most}}}]});
    input(parts(1), parts(2), &["input.x.b: maximum changed from 1 to 2 [widening]"]);
}

#[test]
fn another_spelling_of_the_same_values_is_neutral() {
    for (old, new) in [
        (
            json!({"type": ["string", "null"]}),
            json!({"anyOf": [{"type": "null"}, {"type": "string"}]}),
        ),
        (json!({"enum": ["a", "b"]}), json!({"oneOf": [{"const": "b"}, {"const": "a"}]})),
        (
            json!({"type": "integer", "maximum": 4}),
            json!({"type": "integer", "exclusiveMaximum": 5}),
        ),
        (json!({"type": "boolean"}), json!({"enum": [true, false]})),
        (json!({"type": "string"}), json!({"type": "string", "minLength": 0})),
    ] {
        input(old, new, &[REWRITTEN]);
    }
    input(json!({"maximum": 1}), json!({"maximum": 1.0}), &[]);
}

#[test]
fn bounds_beyond_the_precision_of_a_float_are_compared_exactly() {
    let most = |most: u64| json!({"type": "integer", "maximum": most});
    assert_eq!(verdict(&input_changes(&most(u64::MAX - 1), &most(u64::MAX))), (true, false));
}

#[test]
fn descriptions_and_defaults_are_reported_beside_other_changes() {
    input(
        json!({"type": "boolean", "default": false, "description": "Old."}),
        json!({"type": ["boolean", "null"], "default": true, "description": "New."}),
        &[
            "input.x: type changed from boolean to boolean or null [widening]",
            "input.x: default changed from false to true [neutral]",
            r#"input.x: description changed from "Old." to "New." [neutral]"#,
        ],
    );
}

#[test]
fn what_cannot_be_analysed_widens() {
    let unknown = "input.x: nullable changed from unset to true, which cannot be analysed [widening, breaking]";
    input(json!({"type": "string"}), json!({"type": "string", "nullable": true}), &[unknown]);
    for (old, new) in [
        (json!({"$ref": "a.json"}), json!({"$ref": "b.json"})),
        (json!({"type": "string"}), json!({"$ref": "#/nowhere"})),
        (json!({"type": "string"}), json!({"$ref": "#/properties/x"})),
        (json!({"maximum": 1}), json!({"maximum": "2"})),
        (json!({"type": "string"}), json!(7)),
    ] {
        assert!(verdict(&input_changes(&holding(old), &holding(new.clone()))).0, "{new}");
    }
}

fn variant(tag: impl ToString, most: u32) -> Value {
    let properties =
        json!({"kind": {"const": tag.to_string()}, "n": {"type": "integer", "maximum": most}});
    json!({"type": "object", "properties": properties, "required": ["kind"]})
}

#[test]
fn variants_are_matched_by_their_tag_in_any_order() {
    input(
        json!({"oneOf": [variant("card", 1), variant("cash", 9)]}),
        json!({"oneOf": [variant("wire", 1), variant("cash", 9), variant("card", 2)]}),
        &[
            r#"input.x: variant kind = "wire" was absent, is now present [widening]"#,
            "input.x.n: maximum changed from 1 to 2 [widening]",
        ],
    );
}

#[test]
fn one_change_in_a_large_enum_is_found_exactly() {
    let all = |last| json!({"oneOf": (0..1000).map(|tag| variant(tag, if tag == 999 { last } else { 1 })).collect::<Vec<_>>()});
    input(all(1), all(2), &["input.x.n: maximum changed from 1 to 2 [widening]"]);
}

#[test]
fn removing_an_overlapping_branch_of_a_one_of_widens() {
    let (number, integer) = (json!({"type": "number"}), json!({"type": "integer"}));
    assert!(
        verdict(&input_changes(&json!({"oneOf": [number, integer]}), &json!({"oneOf": [number]})))
            .0
    );
}

#[test]
fn recursive_types_are_compared_through_their_references() {
    let tree = |name: &str, most: u32| {
        let node = json!({"$ref": format!("#/$defs/{name}")});
        let fields = json!({"label": {"type": "string", "maxLength": most}, "children": {"type": "array", "items": node}});
        json!({"properties": {"root": node}, "$defs": {name: {"type": "object", "properties": fields}}})
    };
    assert_eq!(lines(&input_changes(&tree("Tree", 5), &tree("Node", 5))), [REWRITTEN]);
    assert_eq!(
        lines(&input_changes(&tree("Tree", 5), &tree("Node", 9))),
        ["input.root.label: maxLength changed from 5 to 9 [widening]"]
    );
}

/// Definitions that each use the one before, `levels` deep, over an integer of at most `most`.
fn tower(levels: usize, most: u32, level: fn(Value) -> Value) -> Value {
    let reference = |index: usize| json!({"$ref": format!("#/$defs/{index}")});
    let mut definitions: Map<_, _> =
        (1..=levels).map(|index| (index.to_string(), level(reference(index - 1)))).collect();
    definitions.insert("0".into(), json!({"type": "integer", "maximum": most}));
    json!({"properties": {"x": reference(levels)}, "$defs": definitions})
}

#[test]
fn schemas_that_would_take_for_ever_to_unfold_end_and_widen() {
    let shapes: [fn(Value) -> Value; 4] = [
        |below| json!({"type": "object", "properties": {"a": below, "b": below}}),
        |below| json!({"anyOf": [below, below]}),
        |below| json!({"allOf": [{"anyOf": [below, {"type": "null"}]}, below]}),
        |below| json!({"oneOf": [{"type": "array", "items": below}, {"type": "array", "items": below, "minItems": 1}]}),
    ];
    for (shape, levels) in shapes.into_iter().flat_map(|shape| [(shape, 40), (shape, 110)]) {
        let changes = input_changes(&tower(levels, 1, shape), &tower(levels, 2, shape));
        assert!(verdict(&changes).0 && changes.len() < 1000, "{} changes", changes.len());
    }
}

#[test]
fn a_narrowing_is_proved_through_96_levels_of_fields_and_past_them_counts_as_widening() {
    let widens = |fields: usize| {
        let with_maximum = |most| tower(fields - 1, most, holding);
        verdict(&input_changes(&with_maximum(2), &with_maximum(1))).0
    };
    assert_eq!([95, 96, 97].map(widens), [false, false, true]);
}

#[test]
fn output_that_discloses_more_widens_and_output_that_vanishes_breaks() {
    let empty = json!({"type": "object", "properties": {}});
    let required = json!({"type": "object", "properties": {"x": {}}, "required": ["x"]});
    output(empty.clone(), required.clone(), &["output.x: was absent, is now required [widening]"]);
    output(
        required.clone(),
        empty,
        &["output.x: was required, is now absent [narrowing, breaking]"],
    );
    output(
        required,
        holding(json!({})),
        &["output.x: was required, is now optional [narrowing, breaking]"],
    );
    let rows = |most| json!({"type": "array", "maxItems": most});
    output(rows(10), rows(99), &["output: maxItems changed from 10 to 99 [widening, breaking]"]);
    output(rows(99), rows(10), &["output: maxItems changed from 99 to 10 [narrowing]"]);
}

#[test]
fn a_secret_mark_that_is_removed_widens_wherever_it_was() {
    let (secret, plain) = (json!({"type": "string", "x-secret": true}), json!({"type": "string"}));
    input(secret.clone(), plain.clone(), &["input.x: was secret, is now not secret [widening]"]);
    input(plain.clone(), secret.clone(), &["input.x: was not secret, is now secret [narrowing]"]);
    let nested = |field: &Value| json!({"anyOf": [{"type": "array", "items": holding(field.clone())}, {"type": "null"}]});
    output(
        nested(&secret),
        nested(&plain),
        &["output[].x: was secret, is now not secret [widening]"],
    );
    // Here the value is still taken by a branch that never had the mark.
    let overlapping =
        |field: &Value| json!({"anyOf": [holding(field.clone()), holding(json!({}))]});
    let changes = tool_changes(
        json!({"outputSchema": overlapping(&secret)}),
        json!({"outputSchema": overlapping(&plain)}),
    );
    assert!(verdict(&changes).0, "{changes:?}");
}

#[test]
fn a_keyword_that_cannot_be_analysed_counts_only_if_it_has_changed() {
    for (keyword, value, other) in [
        ("not", json!({"const": "a"}), json!({"const": "b"})),
        ("if", json!({"minLength": 1}), json!({"minLength": 2})),
        ("someFutureKeyword", json!(1), json!(2)),
    ] {
        let text = |value: &Value, most: u8| {
            holding(
                json!({"type": "string", "maxLength": most, keyword: value, "then": {"pattern": "a"}}),
            )
        };
        let widens = |old, new| verdict(&input_changes(&old, &new)).0;
        assert!(!widens(text(&value, 9), text(&value, 5)), "{keyword}");
        assert!(widens(text(&value, 9), text(&other, 5)), "{keyword}");
        let without = holding(json!({"type": "string", "maxLength": 5, "then": {"pattern": "a"}}));
        assert!(widens(text(&value, 9), without), "{keyword}");
    }
}

#[test]
fn a_maps_values_are_compared_only_under_the_same_pattern() {
    let map = |pattern: &str, most: u8| json!({"type": "object", "patternProperties": {pattern: {"maximum": most}}, "additionalProperties": false});
    input(
        map("^a", 9),
        map("^a", 5),
        &["input.x.*: maximum changed from 9 to 5 [narrowing, breaking]"],
    );
    assert!(verdict(&input_changes(&holding(map("^a", 9)), &holding(map("^b", 9)))).0);
}

#[test]
fn a_tuples_items_are_named_by_place_and_those_past_its_end_do_not_count() {
    let pair = |second: u8, rest: u8| json!({"type": "array", "prefixItems": [{}, {"maximum": second}], "items": {"maximum": rest}, "maxItems": 2});
    input(pair(5, 5), pair(9, 9), &["input.x[1]: maximum changed from 5 to 9 [widening]"]);
}

#[test]
fn reworded_prose_is_quoted_wherever_it_is_nested() {
    let places: [fn(Value) -> Value; 7] = [
        |it| json!({"items": it}),
        |it| json!({"prefixItems": [{}, it]}),
        |it| json!({"additionalProperties": it}),
        |it| json!({"patternProperties": {"^a": it}}),
        |it| json!({"dependentSchemas": {"a": it}}),
        |it| json!({"if": {}, "then": it}),
        |it| json!({"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": it}}),
    ];
    for place in places {
        let [old, new] = ["Old.", "Obey."].map(|text| place(json!({"description": text})));
        let changes = lines(&input_changes(&old, &new));
        assert!(
            matches!(&changes[..], [only] if only.ends_with(r#"to "Obey." [neutral]"#)),
            "{changes:?}"
        );
    }
}

#[test]
fn variants_that_a_tag_tells_apart_can_be_narrowed_one_at_a_time() {
    let variant = |tag: &str, most: u8| {
        let properties = json!({"kind": {"const": tag}, "n": {"maximum": most}});
        json!({"type": "object", "properties": properties, "required": ["kind"]})
    };
    let union = |first, second| holding(json!({"oneOf": [first, second]}));
    let narrowed = |tag| {
        verdict(&input_changes(
            &union(variant("a", 9), variant(tag, 7)),
            &union(variant("a", 5), variant(tag, 7)),
        ))
    };
    assert_eq!(narrowed("b"), (false, true));
    // With one tag, 6 used to match both variants and so neither.
    assert!(narrowed("a").0);
}
