//! Brings an outside tool's schema, in any draft, to the one dialect that is advertised.

use jsonschema::JsonType;
use serde_json::{Map, Value};

use super::bundle::Bundle;
use super::subschemas::{set, take};
use crate::schema::SchemaError;
use crate::schema::text::{DEEPEST, within_depth};

/// How the address of each known dialect ends. Another's keywords would be taken for annotations, and not enforced.
const DRAFTS: [&str; 6] = [
    "json-schema.org/schema",
    "json-schema.org/draft-04/schema",
    "json-schema.org/draft-06/schema",
    "json-schema.org/draft-07/schema",
    "json-schema.org/draft/2019-09/schema",
    "json-schema.org/draft/2020-12/schema",
];

/// Refuses what cannot be walked safely, and drops the root's address, since nothing is fetched.
pub(super) fn admit(schema: Value) -> Result<Value, SchemaError> {
    let mut schema = within_depth(schema, DEEPEST).map_err(|_| {
        let problem =
            format!("the schema's JSON nests more than {DEEPEST} levels deep; flatten it");
        SchemaError::new("", problem)
    })?;
    if !(schema.is_object() || schema == true) {
        return Err(SchemaError::new("", "a schema must be a JSON object"));
    }
    let dialect = schema.get("$schema").map(|it| it.as_str().unwrap_or_default());
    if dialect
        .is_some_and(|it| !DRAFTS.iter().any(|draft| it.trim_end_matches('#').ends_with(draft)))
    {
        return Err(SchemaError::new(
            "",
            "its `$schema` is not one of the drafts from 4 to 2020-12",
        ));
    }
    take(&mut schema, "$id");
    Ok(schema)
}

/// Rewrites the keywords of earlier drafts as those of 2020-12.
pub(super) fn upgrade(bundle: &mut Bundle) -> Result<(), SchemaError> {
    for keyword in ["$id", "$dynamicRef", "$recursiveRef"] {
        if bundle.uses(keyword) {
            let problem = format!(
                "`{keyword}` is not supported inside a schema; use `$ref` with a JSON Pointer"
            );
            return Err(SchemaError::new("", problem));
        }
    }
    for keyword in ["unevaluatedProperties", "unevaluatedItems"] {
        if !bundle.definitions.is_empty() && bundle.uses(keyword) {
            let problem = format!(
                "`{keyword}` takes exponential time in a recursive schema; close each branch instead"
            );
            return Err(SchemaError::new("", problem));
        }
    }
    bundle.change(|schema| {
        take(schema, "$schema");
        // Inlining may have copied one, and nothing can refer to it.
        take(schema, "$anchor");
        upgrade_tuple(schema);
        upgrade_dependencies(schema);
        upgrade_exclusive(schema, "minimum", "exclusiveMinimum");
        upgrade_exclusive(schema, "maximum", "exclusiveMaximum");
    });
    Ok(())
}

fn upgrade_tuple(schema: &mut Value) {
    if schema.get("items").is_some_and(Value::is_array) {
        let (prefix, rest) = (take(schema, "items"), take(schema, "additionalItems"));
        set(schema, "prefixItems", prefix);
        rest.into_iter().for_each(|rest| set(schema, "items", rest));
    }
}

fn upgrade_dependencies(schema: &mut Value) {
    let Some(Value::Object(dependencies)) = take(schema, "dependencies") else { return };
    let (names, schemas): (Map<_, _>, Map<_, _>) =
        dependencies.into_iter().partition(|(_, dependency)| dependency.is_array());
    for (keyword, dependencies) in [("dependentRequired", names), ("dependentSchemas", schemas)] {
        if !dependencies.is_empty() {
            set(schema, keyword, dependencies);
        }
    }
}

fn upgrade_exclusive(schema: &mut Value, inclusive: &str, exclusive: &str) {
    if schema.get(exclusive).is_some_and(Value::is_boolean)
        && take(schema, exclusive) == Some(true.into())
        && let Some(bound) = take(schema, inclusive)
    {
        set(schema, exclusive, bound);
    }
}

/// Arguments are always an object, and clients want the root to say so.
pub(super) fn require_object(bundle: &mut Bundle) -> Result<(), SchemaError> {
    if !bundle.types(&bundle.root).contains(JsonType::Object) {
        return Err(SchemaError::new(
            "",
            "an input must be an object; write `\"type\": \"object\"`",
        ));
    }
    set(&mut bundle.root, "type", "object");
    Ok(())
}
