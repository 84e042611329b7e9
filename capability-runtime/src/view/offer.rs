//! The tool that a model is shown for a member of a view.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::contract::{Bound, Member};
use super::declaration::{DeclaredReference, ViewDeclaration};
use crate::catalogue::Entry;
use crate::schema::InputSchema;

/// The argument that picks one of a view's instances.
pub(super) const INSTANCE: &str = "instance";

/// An observation or action.
pub(super) fn own(
    view: &ViewDeclaration,
    name: &'static str,
    entry: Arc<Entry>,
) -> Result<Member, String> {
    let contract = &entry.contract;
    // The macro sees the names of parameters, but not the fields of a lone struct.
    let is_selector = |key: &&String| {
        let key = key.to_lowercase();
        key.ends_with("selector") || key.ends_with("xpath")
    };
    if let Some(key) = properties(contract.input().json()).keys().find(is_selector) {
        return Err(format!(
            "`{key}` points at the page's markup; declare a semantic capability, whose input says what the user means"
        ));
    }
    let input = advertised(contract.input().json(), &[], view.instances)?;
    let tool = contract.offered(view.id, contract.tool_name(), contract.terms().clone(), input);
    Ok(Member { name, entry, tool, bound: None })
}

pub(super) fn reference(
    view: &ViewDeclaration,
    reference: &DeclaredReference,
    entry: Arc<Entry>,
) -> Result<Member, String> {
    let (contract, keys) = (&entry.contract, reference.keys);
    let whole = contract.input().json();
    let mut bound = json!({"type": "object", "properties": {}, "required": keys, "additionalProperties": false});
    for &key in keys {
        let Some(property) = contract.input().property(key) else {
            let known: Vec<_> = properties(whole).keys().map(|key| format!("`{key}`")).collect();
            return Err(format!(
                "`{key}` is not a key of the input of `{}`, which has [{}]",
                entry.id,
                known.join(", ")
            ));
        };
        bound["properties"][key] = property.clone();
    }
    if let Some(definitions) = whole.get("$defs") {
        bound["$defs"] = definitions.clone();
    }

    let mut terms = contract.terms().clone();
    terms.expose = view.expose.iter().copied().collect();
    if let Some(description) = reference.description {
        terms.description = format!("{}\n\n{}", terms.description, description.trim());
    }
    let name = reference.tool.unwrap_or(contract.tool_name());
    let tool = contract.offered(view.id, name, terms, advertised(whole, keys, view.instances)?);
    let bound = Some(Bound { keys, schema: compile(bound)? });
    Ok(Member { name: reference.name, entry, tool, bound })
}

/// The input without its bound keys, and with the choice of an instance.
fn advertised(whole: &Value, bound: &[&str], instances: bool) -> Result<InputSchema, String> {
    let mut properties = properties(whole);
    let mut required = whole["required"].as_array().cloned().unwrap_or_default();
    properties.retain(|key, _| !bound.contains(&key.as_str()));
    required.retain(|key| !bound.iter().any(|bound| key == bound));
    if instances {
        if whole["properties"].get(INSTANCE).is_some() {
            return Err(format!(
                "the input has a key `{INSTANCE}`, which a view with `instances` keeps for choosing one; rename it"
            ));
        }
        let description = "The label of the mounted view to act on.";
        properties
            .insert(INSTANCE.to_owned(), json!({"type": "string", "description": description}));
        required.push(INSTANCE.into());
    }
    let mut schema = whole.as_object().cloned().unwrap_or_default();
    schema.insert("properties".to_owned(), properties.into());
    schema.remove("required");
    if !required.is_empty() {
        schema.insert("required".to_owned(), required.into());
    }
    compile(schema.into())
}

fn properties(schema: &Value) -> Map<String, Value> {
    schema["properties"].as_object().cloned().unwrap_or_default()
}

fn compile(schema: Value) -> Result<InputSchema, String> {
    InputSchema::from_json(schema)
        .map_err(|errors| errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}
