//! Numbers keep their range and every digit.

use std::collections::BTreeMap;
use std::num::{NonZeroI8, NonZeroU32};

use capability_runtime::prelude::*;
use capability_runtime::schema::canonical;
use serde_json::{Value, json};

use crate::calls::{call, input, ran, refused};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "t", content = "c")]
enum Amount {
    Cents(Option<u64>),
    Ratio(f64),
}

echo! {
    take_u64(n: u64);
    take_i64(n: i64);
    take_i32(n: i32);
    take_i128(n: i128);
    take_u128(n: u128);
    take_f32(n: f32);
    take_f64(n: f64);
    take_nonzero(up: Option<NonZeroU32>, any: Option<NonZeroI8>);
    take_amounts(amounts: Vec<Amount>, meta: Value);
    take_by_number(names: BTreeMap<u8, String>);
}

fn n(literal: impl std::fmt::Display) -> String {
    format!(r#"{{"n":{literal}}}"#)
}

#[test]
fn numbers_have_their_real_bounds_and_no_format() {
    for (tool, expected) in [
        ("take_u64", json!({ "type": "integer", "minimum": 0, "maximum": u64::MAX })),
        ("take_i32", json!({ "type": "integer", "minimum": i32::MIN, "maximum": i32::MAX })),
        (
            "take_f32",
            json!({ "type": "number", "minimum": -3.4028235e38, "maximum": 3.4028235e38 }),
        ),
        ("take_f64", json!({ "type": "number" })),
    ] {
        assert_eq!(input(tool)["properties"]["n"], expected);
    }
}

#[test]
fn each_integer_type_takes_its_extremes_and_nothing_past_them() {
    for (tool, extreme, past) in [
        ("take_i32", "2147483647", "2147483648"),
        ("take_u64", "0", "-1"),
        ("take_u64", "18446744073709551615", "18446744073709551616"),
        ("take_i64", "9223372036854775807", "9223372036854775808"),
        ("take_i64", "-9223372036854775808", "-9223372036854775809"),
        (
            "take_i128",
            "170141183460469231731687303715884105727",
            "170141183460469231731687303715884105728",
        ),
        (
            "take_i128",
            "-170141183460469231731687303715884105728",
            "-170141183460469231731687303715884105729",
        ),
        (
            "take_u128",
            "340282366920938463463374607431768211455",
            "340282366920938463463374607431768211456",
        ),
    ] {
        assert_eq!(ran(tool, &n(extreme)), extreme);
        assert_eq!(ran(tool, &n(format!("{extreme}.0"))), extreme);
        let issues = refused(tool, &n(past));
        assert!(issues[0].starts_with(&format!("/n: {past} is ")), "{issues:?}");
    }
}

#[test]
fn a_float_never_becomes_infinite() {
    assert_eq!(ran("take_f32", &n("3.4028235e38")), "3.4028235e38");
    assert!(refused("take_f32", &n("1e300"))[0].starts_with("/n: 1e300 is more than the maximum"));
    assert!(call(Surface::Mcp, "take_f64", &n("1e999")).is_err());
}

#[test]
fn a_whole_number_is_an_integer_on_every_surface_however_it_is_spelt() {
    for surface in [Surface::Mcp, Surface::Direct] {
        for (spelt, integer) in [
            ("5.0", "5"),
            ("5e0", "5"),
            ("0.5E+1", "5"),
            ("500e-2", "5"),
            ("-0", "0"),
            ("-0.0", "0"),
            ("9007199254740993.0", "9007199254740993"),
            ("9.007199254740993e15", "9007199254740993"),
        ] {
            assert_eq!(
                call(surface, "take_u64", &n(spelt)).unwrap().parse::<String>().unwrap(),
                integer
            );
        }
    }
}

#[test]
fn a_fraction_is_refused_however_small() {
    for fraction in
        ["5.5", "5.00000000000000000001", "1e-400", "9007199254740992.5", "1e-99999999999"]
    {
        assert_eq!(
            refused("take_u64", &n(fraction)),
            [format!("/n: {fraction} is not an integer")]
        );
    }
}

#[test]
fn only_integers_are_respelt_at_any_depth() {
    let arguments = r#"{"amounts":[{"t":"Cents","c":7.0},{"t":"Ratio","c":-0.0}],"meta":5.0}"#;
    assert_eq!(ran("take_amounts", arguments), "[Cents(Some(7)), Ratio(-0.0)], Number(5.0)");
}

#[test]
fn zero_is_not_a_nonzero() {
    assert_eq!(ran("take_nonzero", r#"{"any":-1}"#), "None, Some(-1)");
    let issues = refused("take_nonzero", r#"{"up":0,"any":0.0}"#);
    assert_eq!(issues[0], "/up: 0 is less than the minimum, 1");
    assert_eq!(refused("take_nonzero", r#"{"any":0.0}"#), ["/any: 0 is not allowed"]);
}

#[test]
fn a_numbered_map_has_one_spelling_for_each_key() {
    assert_eq!(ran("take_by_number", r#"{"names":{"1":"a"}}"#), r#"{1: "a"}"#);
    for key in ["01", "+1", "1.0", "1e0", " 1", "256", "one"] {
        assert_eq!(
            refused("take_by_number", &format!(r#"{{"names":{{"1":"a","{key}":"b"}}}}"#)).len(),
            1
        );
    }
}

#[test]
fn canonical_text_keeps_every_digit_and_nothing_else() {
    for (text, expected) in [
        ("9007199254740993", "9007199254740993"),
        ("-18446744073709551617.000", "-18446744073709551617"),
        ("0.10000000000000000001", "0.10000000000000000001"),
        ("[1.50, 15e-1, -0, 0.0e9, 1E2, 0.00100]", "[1.5,1.5,0,0,100,0.001]"),
        ("[1e300, 10e299, 1e-300]", "[1e300,1e300,1e-300]"),
        (
            r#"{ "b": "\u00e9\n", "\u0061": {"z": null, "y": true} }"#,
            r#"{"a":{"y":true,"z":null},"b":"é\n"}"#,
        ),
    ] {
        assert_eq!(canonical(text), expected);
    }
}
