//! What callers are shown of an input.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use capability_runtime::prelude::*;
use serde_json::{Value, json};

use crate::calls::{contract, input, ran, refused, schema_of};

#[derive(Debug, Deserialize, JsonSchema)]
struct Payee {
    iban: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Pay {
    /// Who gets it.
    payee: Payee,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Unit;

#[derive(Debug, Deserialize, JsonSchema)]
struct Empty {}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
struct Wrapped(Payee);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Method {
    Cash,
    Bank(Payee),
    Card {
        #[schemars(length(equal = 4))]
        last: String,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
enum When {
    /// At once.
    Now,
    After(u8),
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Order {
    id: u8,
    #[serde(flatten)]
    method: Method,
    #[serde(flatten)]
    when: Option<When>,
}

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
enum Speed {
    /// Three days.
    #[default]
    Slow,
    /// Today.
    Fast,
    Unknown,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "op")]
pub enum Filter {
    Not(Negation),
    Any { of: Vec<Filter> },
    Is { value: u8 },
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Negation {
    of: Box<Filter>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Folder {
    folders: Vec<Folder>,
}

echo! {
    pay(input: Pay);
    annotate(meta: Value, more: Vec<Value>);
    no_input();
    unit_input(input: Unit);
    empty_input(input: Empty);
    wrapped_input(input: Wrapped);
    choose_method(method: Method);
    place_orders(orders: Vec<Order>);
    choose_speed(speed: Speed);
    count_by(counts: BTreeMap<String, u8>);
    search(filter: Filter);
    make_folder(input: Folder);
}

#[test]
fn nested_types_are_written_in_place_and_closed() {
    let payee = json!({
        "description": "Who gets it.", "type": "object", "properties": { "iban": { "type": "string" } },
        "required": ["iban"], "additionalProperties": false,
    });
    let expected = json!({
        "type": "object", "properties": { "payee": payee }, "required": ["payee"], "additionalProperties": false,
    });
    assert_eq!(*input("pay"), expected);
}

#[test]
fn a_free_form_value_is_an_empty_schema_and_takes_anything() {
    assert_eq!(
        input("annotate")["properties"],
        json!({ "meta": {}, "more": { "type": "array", "items": {} } })
    );
    assert_eq!(
        ran("annotate", r#"{"meta":{"a":"5"},"more":[]}"#),
        r#"Object {"a": String("5")}, []"#
    );
}

#[test]
fn every_way_to_take_nothing_is_one_closed_object() {
    for (tool, decoded) in [("no_input", ""), ("unit_input", "Unit"), ("empty_input", "Empty")] {
        assert_eq!(
            *input(tool),
            json!({ "type": "object", "properties": {}, "additionalProperties": false })
        );
        assert_eq!(ran(tool, "{}"), decoded);
        assert_eq!(refused(tool, r#"{"a":1}"#), ["/a: `a` is not a property; send none"]);
    }
}

#[test]
fn a_wrapper_around_a_struct_is_the_whole_input() {
    assert_eq!(ran("wrapped_input", r#"{"iban":"X"}"#), r#"Wrapped(Payee { iban: "X" })"#);
}

#[test]
fn a_lone_enum_or_map_is_one_property_named_after_the_parameter() {
    assert_eq!(input("choose_method")["required"], json!(["method"]));
    assert_eq!(
        ran("choose_method", r#"{"method":{"kind":"Bank","iban":"X"}}"#),
        r#"Bank(Payee { iban: "X" })"#
    );
    assert_eq!(ran("count_by", r#"{"counts":{"a":1}}"#), r#"{"a": 1}"#);
    assert_eq!(schema_of::<BTreeMap<Speed, u8>>().unwrap().json()["required"], json!(["input"]));
}

#[test]
fn each_variant_refuses_the_fields_of_the_others() {
    let issues = refused("choose_method", r#"{"method":{"kind":"Cash","iban":"X"}}"#);
    assert_eq!(issues, ["/method/iban: `iban` is not a property; the properties are `kind`"]);
}

#[test]
fn a_flattened_enum_at_the_root_is_refused_with_the_fix() {
    assert!(schema_of::<Order>().unwrap_err().contains("remove `#[serde(flatten)]`"));
}

#[test]
fn flattened_enums_below_the_root_lose_no_constraint() {
    let order = |fields: &str| format!(r#"{{"orders":[{{{fields}}}]}}"#);
    assert_eq!(
        ran("place_orders", &order(r#""id":1,"kind":"Card","last":"1234","After":3"#)),
        r#"[Order { id: 1, method: Card { last: "1234" }, when: Some(After(3)) }]"#
    );
    assert!(ran("place_orders", &order(r#""id":1,"kind":"Cash""#)).contains("when: None"));
    assert!(
        ran("place_orders", &order(r#""id":1,"kind":"Cash","Now":null"#)).contains("Some(Now)")
    );
    for (fields, path) in [
        (r#""kind":"Cash""#, "/orders/0/id:"),
        (r#""id":1,"kind":"Card","last":"12345""#, "/orders/0/last:"),
        (r#""id":1,"kind":"Cash","last":"1234""#, "/orders/0/last:"),
        // serde alone would take this for `when: None`.
        (r#""id":1,"kind":"Cash","After":300"#, "/orders/0/After:"),
    ] {
        let issues = refused("place_orders", &order(fields));
        assert!(issues[0].starts_with(path), "{fields}: {issues:?}");
    }
}

#[test]
fn documented_variants_are_an_enum_with_their_comments_in_the_description() {
    let expected = json!({
        "type": "string", "enum": ["Unknown", "Slow", "Fast"],
        "description": "- `Slow`: Three days.\n- `Fast`: Today.",
    });
    assert_eq!(input("choose_speed")["properties"]["speed"], expected);
}

#[test]
fn only_defaults_that_cannot_vary_reach_manifests_and_hashes() {
    fn now() -> u64 {
        static TICKS: AtomicU64 = AtomicU64::new(0);
        TICKS.fetch_add(1, Ordering::Relaxed)
    }
    #[derive(Deserialize, JsonSchema)]
    struct Post {
        #[serde(default = "now")]
        #[schemars(example = now())]
        at: u64,
        #[serde(default)]
        draft: bool,
        #[serde(default)]
        speed: Speed,
        // Not the keyword.
        default: String,
    }
    let (first, second) = (schema_of::<Post>().unwrap(), schema_of::<Post>().unwrap());
    assert_ne!(first.json(), second.json());
    assert_eq!(first.stable(), second.stable());
    let stable = &first.stable()["properties"];
    assert_eq!(
        (&stable["draft"]["default"], &stable["speed"]["default"]),
        (&json!(false), &json!("Slow"))
    );
    assert_eq!(stable["default"], json!({ "type": "string" }));
}

#[test]
fn the_stable_schema_is_written_with_sorted_keys() {
    let stable = contract("wrapped_input").input().stable().to_string();
    let expected = r#"{"additionalProperties":false,"properties":{"iban":{"type":"string"}},"required":["iban"],"type":"object"}"#;
    assert_eq!(stable, expected);
}

#[test]
fn a_pattern_that_could_backtrack_is_refused_at_build() {
    #[derive(Deserialize, JsonSchema)]
    struct Named {
        #[schemars(regex(pattern = r"^(a+)+\1$"))]
        name: String,
    }
    let error = schema_of::<Vec<Named>>().unwrap_err();
    assert!(
        error.starts_with("at `/input/*/name`: the pattern") && error.contains("linear time"),
        "{error}"
    );
}

#[test]
fn only_recursive_types_stay_references_and_the_root_never_is_one() {
    assert_eq!(
        input("make_folder")["properties"]["folders"]["items"],
        json!({ "$ref": "#/$defs/Folder" })
    );
    assert_eq!(input("make_folder")["$defs"]["Folder"]["additionalProperties"], false);
    assert_eq!(refused("make_folder", r#"{"folders":[{"folders":[],"x":1}]}"#).len(), 1);
}

/// At this depth, a check that tried every branch at every level would never end.
#[test]
fn a_deep_recursive_enum_is_checked_repaired_and_explained() {
    assert!(!input("search").to_string().contains("unevaluatedProperties"));
    let nested = |leaf: &str| {
        format!(r#"{{"filter":{}{leaf}{}}}"#, r#"{"of":"#.repeat(60), r#","op":"Not"}"#.repeat(60))
    };
    assert!(ran("search", &nested(r#"{"op":"Is","value":1}"#)).contains("Is { value: 1 }"));
    assert!(ran("search", &nested(r#"{"op":"Is","value":"1"}"#)).contains("Is { value: 1 }"));
    let issues = refused("search", &nested(r#"{"op":"Is","value":256}"#));
    assert_eq!(
        issues,
        [format!("/filter{}/value: 256 is more than the maximum, 255", "/of".repeat(60))]
    );
}

#[test]
fn types_that_double_at_each_level_do_not_double_the_schema() {
    #[derive(Deserialize, JsonSchema)]
    struct Two<T> {
        left: T,
        right: T,
    }
    type Five<T> = Two<Two<Two<Two<Two<T>>>>>;
    let schema = schema_of::<Five<Five<Five<Five<Five<u8>>>>>>().unwrap();
    assert!(schema.json().to_string().len() < 500_000);
}

#[test]
fn a_type_that_is_an_alternative_of_itself_is_refused() {
    #[derive(Deserialize, JsonSchema)]
    struct Endless(Option<Box<Endless>>);
    assert!(schema_of::<Endless>().unwrap_err().contains("alternative of itself"));
}
