//! A small application, and ways to compare altered copies of what it declares.

use std::time::Duration;

use capability_runtime::manifest::{Change, Class, Listing, Manifest};
use capability_runtime::prelude::*;
use capability_runtime::{Budget, Policy, Rate, Secret, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
pub struct Refund {
    order: u64,
    #[schemars(range(max = 5000))]
    cents: u32,
    #[serde(default = "a_new_value_each_time")]
    reference: String,
}

fn a_new_value_each_time() -> String {
    format!("{:?}", std::time::Instant::now())
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    text: String,
    card: Secret<String>,
}

/// Refund an order.
#[capability(
    side_effect = "external",
    risk = "high",
    expose(mcp, direct),
    tags("billing"),
    timeout = "10s"
)]
async fn refund(input: Refund) -> Result<Receipt> {
    let text = format!("{} {} {}", input.order, input.cents, input.reference);
    Ok(Receipt { text, card: Secret::new("4242".into()) })
}

/// Archive old orders.
#[capability(
    side_effect = "destructive",
    risk = "low",
    expose(ai_sdk),
    ungated = "kept for 30 days"
)]
async fn archive() -> Result<u32> {
    Ok(0)
}

pub fn governance() -> Governance {
    let large = Policy::named("large-refunds").version(2).threshold("cents", 500);
    Governance::new(capabilities![crate])
        .reviewers("finance")
        .hide("staff-only", |actor, _| !actor.has_role("staff"))
        .policy_for::<refund>(large, |_, input| {
            if input.cents > 500 { Verdict::review("large") } else { Verdict::Allow }
        })
        .rate_limit_for::<refund>(Rate::per_minute(10))
        .concurrency_limit_for::<refund>(2)
        .budget_for::<refund>(
            "cents",
            Budget::new("refunds", 2000, Duration::from_secs(3600)).then_review(),
        )
}

pub fn manifest() -> Manifest {
    Manifest::of(governance()).unwrap()
}

pub fn as_json(manifest: &Manifest) -> Value {
    serde_json::from_str(&manifest.to_json()).unwrap()
}

pub fn read(json: &Value) -> Manifest {
    Manifest::read(json.to_string().as_bytes()).unwrap()
}

/// The changes from one MCP tool definition to another.
pub fn tool_changes(old: Value, new: Value) -> Vec<Change> {
    let list = |mut tool: Value| {
        tool["name"] = "tool".into();
        tool.as_object_mut().unwrap().entry("inputSchema").or_insert(json!({}));
        match Listing::read(json!({"tools": [tool]}).to_string().as_bytes()).unwrap() {
            Listing::Tools(list) => list,
            Listing::Manifest(_) => panic!("read as a manifest"),
        }
    };
    list(old).diff(&list(new))
}

pub fn input_changes(old: &Value, new: &Value) -> Vec<Change> {
    tool_changes(json!({"inputSchema": old}), json!({"inputSchema": new}))
}

/// Whether any change widens, and whether any breaks.
pub fn verdict(changes: &[Change]) -> (bool, bool) {
    (
        changes.iter().any(|change| change.class == Class::Widening),
        changes.iter().any(|change| change.breaking),
    )
}

/// Each change as its message and its classes.
pub fn lines(changes: &[Change]) -> Vec<String> {
    let line = |change: &Change| {
        format!(
            "{} [{}{}]",
            change.message,
            change.class,
            if change.breaking { ", breaking" } else { "" }
        )
    };
    changes.iter().map(line).collect()
}

/// A real validator that reads every object that lists properties as closed.
pub fn closed_validator(schema: &Value) -> jsonschema::Validator {
    fn close(schema: &mut Value) {
        let Some(keywords) = schema.as_object_mut() else { return };
        if keywords.contains_key("properties") {
            keywords.entry("additionalProperties").or_insert(false.into());
        }
        for (keyword, value) in keywords {
            match value {
                Value::Object(named)
                    if ["properties", "patternProperties", "$defs"].contains(&keyword.as_str()) =>
                {
                    named.values_mut().for_each(close);
                }
                _ if ["enum", "const", "default"].contains(&keyword.as_str()) => {}
                Value::Array(schemas) => schemas.iter_mut().for_each(close),
                schema => close(schema),
            }
        }
    }
    let mut schema = schema.clone();
    close(&mut schema);
    jsonschema::draft202012::new(&schema).unwrap_or_else(|error| panic!("{error}: {schema}"))
}
