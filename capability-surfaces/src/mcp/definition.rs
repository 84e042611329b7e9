//! A contract, as an MCP tool definition.

use std::sync::Arc;

use capability_runtime::contract::Network;
use capability_runtime::{Contract, SideEffect};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

/// The property that holds a wrapped output.
pub(super) const WRAPPER: &str = "result";

/// Whether revisions before 2026-07-28, which allow only objects, need this contract's output wrapped.
pub(super) fn needs_wrapper(contract: &Contract) -> bool {
    contract.output().for_model()["type"] != "object"
}

/// The definition that `tools/list` gives for `contract` in revision 2026-07-28.
pub fn tool(contract: &Contract) -> Tool {
    define(contract, false)
}

pub(super) fn define(contract: &Contract, wrapped: bool) -> Tool {
    let terms = contract.terms();
    let mut input = contract.input().json().clone();
    forget_headers(&mut input);
    let output = contract.output().for_model().clone();
    let output = if wrapped { wrap(output) } else { output };
    let mut tool =
        Tool::new(contract.tool_name().to_owned(), terms.description.clone(), object(input))
            .with_raw_output_schema(object(output))
            .with_annotations(hints(contract));
    tool.title.clone_from(&terms.title);
    tool
}

/// Every hint is stated, since the protocol's defaults assume the worst.
fn hints(contract: &Contract) -> ToolAnnotations {
    let (terms, effect) = (contract.terms(), contract.side_effect());
    ToolAnnotations::new()
        .read_only(effect.is_read_only())
        .destructive(matches!(effect, SideEffect::Destructive | SideEffect::External))
        .idempotent(effect.is_read_only() || terms.idempotent)
        .open_world(effect != SideEffect::None && terms.network == Network::Allowed)
}

fn object(schema: Value) -> Arc<JsonObject> {
    Arc::new(if let Value::Object(keywords) = schema { keywords } else { JsonObject::new() })
}

/// `x-mcp-header` promises that the server compares a header with an argument. rmcp would do so before it
/// knows the actor, and its refusal would reveal a hidden capability, so the promise is not made.
fn forget_headers(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.remove("x-mcp-header");
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.values_mut().for_each(forget_headers);
    }
}

fn wrap(mut schema: Value) -> Value {
    reroot(&mut schema);
    let mut wrapper =
        json!({"type": "object", "required": [WRAPPER], "additionalProperties": false});
    for keyword in ["$schema", "$defs"] {
        if let Some(value) = schema.as_object_mut().and_then(|keywords| keywords.remove(keyword)) {
            wrapper[keyword] = value;
        }
    }
    wrapper["properties"] = json!({ WRAPPER: schema });
    wrapper
}

/// Points references to the old root at its new place. Definitions move to the new root and keep their paths.
fn reroot(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            if let Some(Value::String(target)) = keywords.get_mut("$ref")
                && (target == "#" || target.starts_with("#/") && !target.starts_with("#/$defs/"))
            {
                target.insert_str(1, &format!("/properties/{WRAPPER}"));
            }
            keywords.values_mut().for_each(reroot);
        }
        Value::Array(items) => items.iter_mut().for_each(reroot),
        _ => {}
    }
}
