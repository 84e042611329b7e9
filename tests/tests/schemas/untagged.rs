//! An untagged enum works unless serde could decode a value as a variant that it is not valid for.

use std::collections::BTreeMap;
use std::net::IpAddr;

use capability_runtime::prelude::*;
use serde_json::Value;

use crate::calls::{ran, refused, schema_of};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Either<A, B> {
    First(A),
    Second(B),
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Small {
    #[schemars(range(max = 10))]
    cents: u64,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Large {
    cents: u64,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Reasoned {
    cents: u64,
    reason: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Strict {
    #[schemars(range(max = 10))]
    cents: u64,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Named {
    name: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Email(#[schemars(email)] String);

#[derive(Debug, Deserialize, JsonSchema)]
struct Digit(#[schemars(range(max = 9))] u8);

#[derive(Debug, Deserialize, JsonSchema)]
enum Colour {
    Red,
    Green,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Tree {
    Leaf(Digit),
    Branches(Vec<Tree>),
    Labelled(BTreeMap<String, Tree>),
}

echo! {
    small_or_reasoned(value: Either<Strict, Reasoned>);
    one_or_many(value: Either<Small, Vec<Small>>);
    integer_or_float(value: Either<i64, f64>);
    grow(tree: Tree);
}

macro_rules! pairs {
    ($(($first:ty, $second:ty)),* $(,)?) => {
        [$((stringify!($first, $second), schema_of::<Either<$first, $second>>().err())),*]
    };
}

#[test]
fn variants_that_could_be_confused_are_refused_at_build() {
    for (pair, error) in pairs![
        (Small, Large),
        (Small, Reasoned),
        // `reason` would be shown to the approver and then dropped.
        (Large, Reasoned),
        (Email, String),
        (Digit, u64),
        (Digit, f64),
        (f32, f64),
        (Vec<Digit>, Vec<u8>),
        (Vec<Small>, Vec<Large>),
        ((Digit, String), (u8, String)),
        (BTreeMap<String, Digit>, BTreeMap<String, u8>),
        (BTreeMap<String, Digit>, Large),
        (Option<Small>, Large),
        // serde reads a struct from an array too.
        (Small, Vec<u64>),
        (Strict, Value),
        (Strict, BTreeMap<String, u64>),
        (Tree, Vec<Vec<u8>>),
        // A `reason` that its own type refuses would leave 500 cents to `Small`.
        (Reasoned, Small),
        (i128, Digit),
    ] {
        assert!(error.is_some_and(|error| error.contains("tag the enum")), "{pair}");
    }
}

#[test]
fn harmless_variants_are_accepted() {
    for (pair, error) in pairs![
        (u64, String),
        (i64, f64),
        (u8, u64),
        (bool, Value),
        (Large, Named),
        (Reasoned, Large),
        (Reasoned, Strict),
        (Strict, Reasoned),
        (String, Named),
        (String, Vec<String>),
        (Named, Vec<Named>),
        (Vec<u64>, Large),
        (Colour, Email),
        (Vec<Digit>, Vec<String>),
        ((Digit, u8), (u8, u8, u8)),
        (Colour, String),
        (IpAddr, String),
        (Tree, String),
    ] {
        assert_eq!(error, None, "{pair}");
    }
}

#[test]
fn the_refusal_says_where_the_enum_is() {
    #[derive(Deserialize, JsonSchema)]
    struct Outer {
        lines: Vec<Option<Either<Small, Large>>>,
    }
    assert!(schema_of::<Outer>().unwrap_err().starts_with("at `/lines/*`:"));
}

#[test]
fn the_bounds_of_the_variant_that_runs_hold() {
    assert_eq!(ran("small_or_reasoned", r#"{"value":{"cents":5}}"#), "First(Strict { cents: 5 })");
    assert!(
        ran("small_or_reasoned", r#"{"value":{"cents":500,"reason":"x"}}"#).starts_with("Second")
    );
    let too_much = "cents: 500 is more than the maximum, 10";
    assert_eq!(
        refused("small_or_reasoned", r#"{"value":{"cents":500}}"#),
        [format!("/value/{too_much}")]
    );
    assert_eq!(
        refused("one_or_many", r#"{"value":[{"cents":500}]}"#),
        [format!("/value/0/{too_much}")]
    );
    assert_eq!(refused("one_or_many", r#"{"value":[500]}"#).len(), 1);
    assert_eq!(
        refused("grow", r#"{"tree":[{"a":[1,10]}]}"#),
        ["/tree/0/a/1: 10 is more than the maximum, 9"]
    );
}

#[test]
fn a_whole_number_goes_to_the_integer_variant() {
    assert_eq!(ran("integer_or_float", r#"{"value":5.0}"#), "First(5)");
    assert_eq!(ran("integer_or_float", r#"{"value":5.5}"#), "Second(5.5)");
    assert_eq!(ran("integer_or_float", r#"{"value":1e30}"#), "Second(1e30)");
}
