//! A result is held to the schema of what serde writes.

use std::collections::BTreeMap;

use capability_runtime::Code;
use capability_runtime::prelude::*;
use capability_runtime::schema::{OutputSchema, Reach};
use schemars::SchemaGenerator;
use serde_json::json;

use crate::calls::{call, contract, failure};

#[derive(Serialize, JsonSchema)]
#[serde(tag = "state")]
enum Progress {
    Draft,
    Sent { days: u8 },
}

#[derive(Serialize, JsonSchema)]
struct Statement {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<u8>,
    #[serde(rename(serialize = "share"))]
    #[schemars(range(max = 1))]
    ratio: f32,
    #[serde(flatten)]
    progress: Progress,
    #[serde(flatten)]
    extra: BTreeMap<String, u8>,
}

#[derive(Serialize, JsonSchema)]
struct Leaky {
    #[schemars(skip)]
    password: &'static str,
}

/// Divides.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn statement(part: f32, whole: f32) -> Statement {
    let extra = BTreeMap::from([("pages".to_owned(), 2)]);
    Statement {
        lines: Vec::new(),
        ratio: part / whole,
        progress: Progress::Sent { days: 3 },
        extra,
    }
}

/// Writes a field that its schema does not have.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
fn leak() -> Vec<Leaky> {
    vec![Leaky { password: "hunter2" }]
}

#[test]
fn skipped_renamed_and_flattened_fields_pass_their_own_schema() {
    let result = call(Surface::Mcp, "statement", r#"{"part":1,"whole":2}"#).unwrap();
    assert_eq!(result.json, r#"{"share":0.5,"state":"Sent","days":3,"pages":2}"#);
}

#[test]
fn a_result_that_breaks_its_schema_is_withheld() {
    for (tool, arguments) in [
        ("statement", r#"{"part":3,"whole":2}"#),
        ("statement", r#"{"part":0,"whole":0}"#),
        ("leak", ""),
    ] {
        assert_eq!(failure(call(Surface::Mcp, tool, arguments)).code, Code::OutputInvalid);
    }
}

#[test]
fn a_schema_says_so_when_every_result_is_an_object() {
    let is_object = |schema: &OutputSchema| schema.for_model()["type"] == "object";
    assert!(is_object(contract("statement").output()));
    assert!(!is_object(contract("leak").output()));
    assert!(is_object(
        &OutputSchema::of(SchemaGenerator::subschema_for::<Progress>, Reach::Fields).unwrap()
    ));
    assert!(!is_object(
        &OutputSchema::of(SchemaGenerator::subschema_for::<Option<Leaky>>, Reach::Fields).unwrap()
    ));
    let anything =
        OutputSchema::of(SchemaGenerator::subschema_for::<serde_json::Value>, Reach::Fields)
            .unwrap();
    assert_eq!(*anything.json(), json!({}));
}

#[test]
fn a_result_type_inside_an_output_is_refused_at_build() {
    let errors = OutputSchema::of(
        |generator| generator.subschema_for::<Vec<Result<u8, String>>>(),
        Reach::Fields,
    )
    .unwrap_err();
    assert!(errors[0].to_string().starts_with("at `/*`: a `Result` inside an output"));
}
