//! The object at the root of an input.

use jsonschema::{JsonType, JsonTypeSet};
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use super::bundle::Bundle;
use super::secrets::is_marked;
use super::subschemas::{alternatives, children_mut, properties, set, take};
use super::unlisted;
use crate::schema::facts::{Fact, Facts};
use crate::schema::secret::MARK;
use crate::schema::{Layout, Parameter, SchemaError};

/// An object with a property for each parameter.
pub(super) fn object_of(parameters: &[Parameter], generator: &mut SchemaGenerator) -> Value {
    let mut properties = Map::new();
    for parameter in parameters {
        let mut schema = (parameter.schema)(generator);
        if let Some(description) = parameter.description {
            schema.insert("description".to_owned(), description.into());
        }
        properties.insert(parameter.name.to_owned(), schema.to_value());
    }
    let mut object = json!({ "type": "object" });
    set(&mut object, "properties", properties);
    object
}

/// Notes how the rules of each parameter's type are reached.
pub(super) fn note_reach(bundle: &mut Bundle, parameters: &[Parameter], facts: &mut Facts) {
    for Parameter { name, reach, .. } in parameters {
        facts.add(&mut bundle.root["properties"][name], name, Fact::Field(*reach));
    }
}

/// Makes a lone struct the root, or else says which parameters are required.
///
/// `is_named_type` tells a struct from a map with an enum for its keys, which schemars never names.
pub(super) fn lay_out(
    bundle: &mut Bundle,
    parameters: &[Parameter],
    is_named_type: bool,
) -> Layout {
    if let [lone] = parameters {
        let whole = bundle.root["properties"][lone.name].take();
        if is_struct(bundle, &whole, is_named_type) {
            bundle.root = whole;
            bundle.unfold_root();
            return Layout::Whole;
        }
        bundle.root["properties"][lone.name] = whole;
    }
    let mut required = Vec::new();
    for Parameter { name, .. } in parameters {
        let types = bundle.types(&bundle.root["properties"][name]);
        if types == JsonTypeSet::from(JsonType::Null) {
            // A unit has one value, which is what an absent property decodes from.
            take(&mut bundle.root["properties"], name);
        } else if !types.contains(JsonType::Null) {
            required.push(*name);
        }
    }
    if !required.is_empty() {
        set(&mut bundle.root, "required", required);
    }
    Layout::Named
}

fn is_struct(bundle: &Bundle, schema: &Value, is_named_type: bool) -> bool {
    if let Some(target) = bundle.target(schema) {
        return is_struct(bundle, target, is_named_type);
    }
    let is_map = match schema.get("additionalProperties") {
        _ if schema.get("required").is_some() => false,
        _ if schema.get("patternProperties").is_some() => true,
        Some(Value::Bool(false)) => !is_named_type,
        Some(_) => properties(schema).next().is_none(),
        None => false,
    };
    schema["type"] == "object" && !is_map
}

/// Refuses a union at the root, as providers do, and whatever is noted as unfit for an input.
pub(super) fn check(bundle: &Bundle, facts: &Facts) -> Vec<SchemaError> {
    let problem = "a flattened enum makes the whole input a union, which model providers refuse; \
                   remove `#[serde(flatten)]`, so that the enum is a field of its own";
    let mut errors: Vec<_> =
        alternatives(&bundle.root).take(1).map(|_| SchemaError::new("", problem)).collect();
    bundle.visit(|schema, path| {
        for note in facts.on(schema) {
            let why = match note.fact {
                Fact::FlattenedOption(Some(option)) if unlisted::may_become_none(option) => {
                    "is a flattened `Option`, which serde makes `None` if one field is missing or wrong, \
                     dropping the rest; remove `#[serde(flatten)]`, so that it is a field of its own"
                }
                Fact::RequiredWithDefault => {
                    "is `required` and has a serde `default`, so it can be left out; remove one of them"
                }
                _ => continue,
            };
            errors.push(SchemaError::new(path, format!("`{}` {why}", note.site)));
        }
    });
    errors
}

/// Gives the root `properties`, without which some clients refuse it.
pub(super) fn complete(bundle: &mut Bundle) {
    let root = &mut bundle.root;
    if root.get("properties").is_none() {
        set(root, "properties", Map::new());
    }
    // An input that is secret as a whole still shows as an object, with each value masked.
    if is_marked(root)
        && root["additionalProperties"] == false
        && root.get("patternProperties").is_none()
    {
        take(root, MARK);
        children_mut(root).into_iter().for_each(|(_, field)| set(field, MARK, true));
    }
}
