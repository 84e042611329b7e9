//! A model's slips are repaired without loss, and only where the schema refuses what it sent.

use capability_runtime::prelude::*;
use capability_runtime::schema::{InputSchema, parse};
use serde::Deserializer;
use serde_json::{Value, json};

use crate::calls::{call, contract, failure, ran, refused, shown};

#[derive(Debug, Deserialize, JsonSchema)]
struct Account {
    iban: String,
    #[serde(default)]
    priority: u8,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Transfer {
    #[schemars(range(max = 9_007_199_254_740_993_u64))]
    cents: u64,
    to: Option<Account>,
    #[serde(default)]
    urgent: bool,
    #[serde(default)]
    parts: Vec<u8>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Patch {
    #[serde(default, deserialize_with = "present")]
    note: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    limit: Option<Option<u8>>,
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Key {
    Number(u64),
    Name(String),
}

#[derive(Debug, Deserialize, JsonSchema)]
enum Limit {
    All,
    #[serde(untagged)]
    First(u8),
}

echo! {
    transfer(input: Transfer);
    patch(input: Patch);
    look_up(key: Key, text: String, any: Value, limit: Limit);
}

/// Waits for a person.
#[capability(side_effect = "external", risk = "high", expose(mcp))]
fn send_transfer(input: Transfer) -> u64 {
    input.cents
}

#[test]
fn json_in_a_string_is_read_at_any_depth() {
    let sent = r#"{"cents":"9007199254740993","to":"{\"iban\":\"7\",\"priority\":\"2.0\"}","urgent":"true","parts":"[1,\"2\"]"}"#;
    let expected = r#"Transfer { cents: 9007199254740993, to: Some(Account { iban: "7", priority: 2 }), urgent: true, parts: [1, 2] }"#;
    assert_eq!(ran("transfer", sent), expected);
    assert_eq!(ran("transfer", &Value::from(sent).to_string()), expected);
}

#[test]
fn strings_within_strings_are_read_four_deep_and_no_deeper() {
    let schema = json!({"type": "object", "properties": {"a": {"$ref": "#"}}});
    let schema = InputSchema::from_json(schema).unwrap();
    let check = |strings| {
        let sent = (0..strings).fold(json!({}), |inner, _| json!({"a": inner.to_string()}));
        schema.check(parse(&sent.to_string(), 64).unwrap(), true).map(|it| it.text.to_string())
    };
    assert_eq!(check(4).unwrap(), r#"{"a":{"a":{"a":{"a":{}}}}}"#);
    assert_eq!(check(5).unwrap_err()[0].path, "/a/a/a/a/a");
}

#[test]
fn null_for_a_defaulted_field_is_left_out_wherever_it_stands() {
    for sent in [
        r#"{"urgent":null,"cents":1,"parts":null}"#,
        r#"{ "cents" : 1 , "urgent" : null , "parts" : null }"#,
        r#"{"urgent":null , "parts":null,"cents":1}"#,
    ] {
        assert_eq!(
            ran("transfer", sent),
            "Transfer { cents: 1, to: None, urgent: false, parts: [] }"
        );
    }
    assert_eq!(refused("transfer", r#"{"cents":null}"#), ["/cents: null is not an integer"]);
}

#[test]
fn null_for_a_nullable_field_still_clears_it() {
    assert_eq!(
        ran("patch", r#"{"note":null,"limit":"5"}"#),
        "Patch { note: Some(None), limit: Some(Some(5)) }"
    );
    assert_eq!(
        ran("patch", r#"{"note":"null"}"#),
        r#"Patch { note: Some(Some("null")), limit: None }"#
    );
    assert_eq!(
        refused("patch", r#"{"limit":"null"}"#),
        [r#"/limit: "null" is not an integer or null"#]
    );
}

#[test]
fn a_string_that_is_valid_stays_a_string_beside_one_that_is_repaired() {
    let sent = r#"{"key":"5","text":"{}","any":"[1]","limit":"5"}"#;
    assert_eq!(ran("look_up", sent), r#"Name("5"), "{}", String("[1]"), First(5)"#);
}

#[test]
fn nothing_is_guessed() {
    for cents in [
        r#""05""#,
        r#"" 5""#,
        r#""5 ""#,
        r#""+5""#,
        r#""5,0""#,
        r#""5.5""#,
        r#""""#,
        "true",
        "[5]",
        r#""5,\"urgent\":true""#,
    ] {
        assert!(
            refused("transfer", &format!(r#"{{"cents":{cents}}}"#))[0].starts_with("/cents:"),
            "{cents}"
        );
    }
    for to in [r#""{\"iban\":\"X\"""#, r#""{\"iban\":\"X\"},\"urgent\":true""#, r#"{"iban":5}"#] {
        assert!(
            refused("transfer", &format!(r#"{{"cents":1,"to":{to}}}"#))[0].starts_with("/to"),
            "{to}"
        );
    }
}

#[test]
fn a_repaired_value_meets_every_check_that_a_sent_one_does() {
    assert!(
        refused("transfer", r#"{"cents":"9007199254740994"}"#)[0].contains("more than the maximum")
    );
    assert!(
        refused("transfer", r#"{"cents":1,"to":"{\"iban\":\"A\",\"iban\":\"B\"}"}"#)[0]
            .contains("repeated key")
    );
    let deep = format!(r#"{{"cents":1,"parts":"{}{}"}}"#, "[".repeat(64), "]".repeat(64));
    assert!(refused("transfer", &deep)[0].contains("nested too deeply"));
}

#[test]
fn the_application_s_own_calls_are_not_repaired() {
    for sent in [r#"{"cents":"5"}"#, r#"{"cents":5,"urgent":null}"#] {
        assert_eq!(failure(call(Surface::Direct, "transfer", sent)).issues.len(), 1);
    }
}

#[test]
fn the_approver_sees_the_repaired_value() {
    assert_eq!(shown("send_transfer", r#"{"cents":"5e2","urgent":null}"#), r#"{"cents":500}"#);
}

#[test]
fn repairs_are_listed_up_to_a_limit() {
    let repairs = |sent: &str| {
        contract("transfer").input().check(parse(sent, 64).unwrap(), true).unwrap().repairs
    };
    let listed = repairs(r#"{"cents":5.0,"to":"{\"iban\":\"X\",\"priority\":null}"}"#);
    assert_eq!(
        listed.iter().map(|repair| &repair.path).collect::<Vec<_>>(),
        ["/to", "/to/priority"]
    );
    let listed = repairs(&format!(r#"{{"cents":1,"parts":[{}"1"]}}"#, r#""1","#.repeat(999)));
    assert_eq!((listed.len(), listed[20].message.as_str()), (21, "further repairs are not listed"));
}
