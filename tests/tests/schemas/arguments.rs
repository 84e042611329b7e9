//! The value that was validated is the value that runs.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use capability_runtime::prelude::*;
use capability_runtime::{Code, Stage};
use serde_json::Value;

use crate::calls::{call, call_with_value, failure, ran, refused, schema_of};

#[derive(Debug, Deserialize, JsonSchema)]
struct Refund {
    #[serde(alias = "amount")]
    #[schemars(range(max = 1000))]
    amount_cents: Option<i64>,
    #[serde(default)]
    #[schemars(skip)]
    is_approved: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Batch {
    #[serde(flatten)]
    first: Refund,
    #[serde(default)]
    rest: BTreeMap<String, Vec<Refund>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Contact {
    #[schemars(email)]
    email: Option<String>,
    #[schemars(extend("format" = "date"))]
    born: Option<String>,
    #[schemars(extend("format" = "date-time"))]
    seen: Option<String>,
    #[schemars(extend("format" = "uuid"))]
    id: Option<String>,
    address: Option<IpAddr>,
}

echo! {
    refund(input: Refund);
    refund_batch(input: Batch);
    keep_anything(value: Value);
    keep_contact(input: Contact);
    keep_letters(letters: BTreeSet<char>);
}

#[test]
fn absent_arguments_are_an_empty_object_and_are_validated() {
    for absent in ["", "null", " \n", "{}"] {
        assert_eq!(ran("refund", absent), "Refund { amount_cents: None, is_approved: false }");
        assert_eq!(refused("keep_letters", absent), ["/letters: `letters` is required: an array"]);
    }
}

#[test]
fn a_misspelt_key_is_refused_with_the_right_one_and_the_default_never_runs() {
    for key in ["amountCents", "AMOUNT-CENTS", "amount_cent"] {
        let issues = refused("refund", &format!(r#"{{"{key}":500}}"#));
        assert_eq!(
            issues,
            [format!("/{key}: `{key}` is not a property; did you mean `amount_cents`?")]
        );
    }
}

#[test]
fn aliases_and_skipped_fields_are_refused_at_any_depth() {
    for (key, value) in [("amount", "5000"), ("is_approved", "true")] {
        let object = format!(r#"{{"{key}":{value}}}"#);
        assert!(refused("refund", &object)[0].starts_with(&format!("/{key}:")));
        assert!(refused("refund_batch", &object)[0].starts_with(&format!("/{key}:")));
        let nested = format!(r#"{{"rest":{{"a":[{object}]}}}}"#);
        assert!(refused("refund_batch", &nested)[0].starts_with(&format!("/rest/a/0/{key}:")));
    }
}

#[test]
fn a_flattened_map_which_would_let_them_through_is_refused_at_build() {
    #[derive(Deserialize, JsonSchema)]
    struct Open {
        #[serde(flatten)]
        refund: Refund,
        #[serde(flatten)]
        extra: BTreeMap<String, Value>,
    }
    assert!(schema_of::<Open>().unwrap_err().contains("a flattened map"));
    assert!(schema_of::<Vec<Open>>().unwrap_err().starts_with("at `/input/*`"));
}

#[test]
fn an_array_is_not_a_struct() {
    assert_eq!(refused("refund", "[5000]"), [": the array is not an object"]);
    assert_eq!(
        refused("refund_batch", r#"{"rest":{"a":[[5000]]}}"#),
        ["/rest/a/0: the array is not an object"]
    );
}

#[test]
fn a_repeated_key_is_refused_wherever_it_is_and_however_it_is_spelt() {
    let many: String = (0..40).map(|key| format!(r#""k{key}":1,"#)).collect();
    for (tool, arguments) in [
        ("refund", r#"{"amount_cents":5000,"amount_cents":5}"#),
        ("refund", r#"{"amount_cents":5000,"\u0061mount_cents":5}"#),
        ("refund_batch", r#"{"rest":{"a":[],"a":[]}}"#),
        ("keep_anything", r#"{"value":[{"x":{}},{"y":{"a:":1,"a:":1}}]}"#),
        ("keep_anything", r#"{"value":{"a":{"b":{}},"a":1}}"#),
        ("keep_anything", &format!(r#"{{"value":{{{many}"k7":2}}}}"#)),
    ] {
        let failure = failure(call(Surface::Direct, tool, arguments));
        assert_eq!(failure.stage, Stage::Parse);
        assert!(failure.message.contains("repeated key at line 1"), "{}", failure.message);
    }
    assert!(
        call(Surface::Direct, "keep_anything", r#"{"value":[{"a":"\":"},{"a":{"a":1},"$b":2}]}"#)
            .is_ok()
    );
}

#[test]
fn the_key_that_makes_serde_json_decode_a_string_as_json_is_refused() {
    for key in ["$serde_json::private::RawValue", r"\u0024serde_json::private::Number"] {
        let arguments = format!(r#"{{"value":{{"{key}":"[1]"}}}}"#);
        assert!(
            failure(call(Surface::Mcp, "keep_anything", &arguments))
                .message
                .contains("reserved key")
        );
    }
}

#[test]
fn json_that_is_cut_short_is_never_completed() {
    let whole = r#"{"value":{"a":["b",12]}}"#;
    for end in 1..whole.len() {
        let failure = failure(call(Surface::Mcp, "keep_anything", &whole[..end]));
        assert_eq!((failure.code, failure.stage), (Code::InputInvalid, Stage::Parse));
    }
}

#[test]
fn formats_are_asserted() {
    for (key, good, bad) in [
        ("email", "ada@example.com", "ada"),
        ("born", "2024-02-29", "2023-02-29"),
        ("seen", "2027-01-02T10:00:00Z", "2027-01-02 10:00"),
        ("id", "67e55044-10b1-426f-9247-bb680e5fe0c8", "67e55044"),
        ("address", "::1", "1.2.3"),
    ] {
        assert!(ran("keep_contact", &format!(r#"{{"{key}":"{good}"}}"#)).contains(good));
        let issues = refused("keep_contact", &format!(r#"{{"{key}":"{bad}"}}"#));
        assert!(
            issues[0].starts_with(&format!(r#"/{key}: "{bad}" is not a valid "#)),
            "{issues:?}"
        );
    }
}

#[test]
fn a_set_drops_nothing_and_a_char_is_one_letter() {
    assert_eq!(ran("keep_letters", r#"{"letters":["\ud83e\udd80","a"]}"#), "{'a', '🦀'}");
    assert_eq!(
        refused("keep_letters", r#"{"letters":["a","\u0061"]}"#),
        ["/letters: the array repeats an item; send each once"]
    );
    assert_eq!(
        refused("keep_letters", r#"{"letters":["ab"]}"#),
        [r#"/letters/0: "ab" is longer than the maximum length, 1"#]
    );
}

#[test]
fn depth_is_accepted_up_to_the_limit_and_refused_past_it() {
    let nested =
        |depth: usize| format!(r#"{{"value":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert!(call(Surface::Mcp, "keep_anything", &nested(64)).is_ok());
    for depth in [65, 40_000] {
        assert_eq!(
            failure(call(Surface::Mcp, "keep_anything", &nested(depth))).code,
            Code::InputTooLarge
        );
    }
}

#[test]
fn a_value_nested_forty_thousand_deep_is_refused_without_overflowing_the_stack() {
    let deep = (0..40_000).fold(Value::Null, |inner, level| match level % 2 {
        0 => Value::Array(vec![inner]),
        _ => Value::from_iter([("value", inner)]),
    });
    assert_eq!(failure(call_with_value("keep_anything", deep)).code, Code::InputTooLarge);
}
