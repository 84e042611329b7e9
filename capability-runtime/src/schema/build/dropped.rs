//! Finds input fields that serde would drop without a word.
//!
//! A flattened `Option<Struct>` that lacks one of its required fields decodes as `None`, and loses the others.
//! Its schema shows only optional properties. The decoder gives it away, by also taking a value of the wrong type.

use std::collections::BTreeSet;

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::bundle::{Bundle, constants};
use super::subschemas::{alternatives, list, properties, required};
use crate::schema::SchemaError;

/// How deep a sample is built, which bounds its size.
const DEEPEST_SAMPLE: usize = 12;

/// Makes whole arguments around one value.
type Surround<'a> = &'a dyn Fn(Value) -> Value;

pub(in crate::schema) fn find(
    bundle: &Bundle,
    decodes: &dyn Fn(&str) -> bool,
) -> Option<SchemaError> {
    let mut search = Search { bundle, decodes, followed: BTreeSet::new() };
    let path = search.under(&bundle.root, &|arguments| arguments)?;
    let problem = "serde takes a wrong value here in silence, as in a flattened `Option`, where one missing field \
                   drops the rest; remove `#[serde(flatten)]`, so that the struct is a field of its own";
    Some(SchemaError::new(&path, problem))
}

struct Search<'a> {
    bundle: &'a Bundle,
    decodes: &'a dyn Fn(&str) -> bool,
    followed: BTreeSet<&'a str>,
}

impl<'a> Search<'a> {
    /// The path, from `schema`, of the first such field.
    fn under(&mut self, schema: &'a Value, surround: Surround<'_>) -> Option<String> {
        let bundle = self.bundle;
        if let Some(name) = Bundle::reference(schema) {
            let target = bundle.target(schema).filter(|_| self.followed.insert(name))?;
            return self.under(target, surround);
        }
        let is_optional = |name: &str| required(schema).all(|it| it != name);
        for (name, field) in properties(schema) {
            let around = |value| {
                let mut object = sample(bundle, schema, 0);
                object.as_object_mut().map(|object| object.insert(name.clone(), value));
                surround(object)
            };
            // A field that is optional in its own right is nullable or has a default.
            let is_suspect = is_optional(name)
                && field.get("default").is_none()
                && !bundle.types(field).contains(JsonType::Null)
                && properties(schema).any(|(other, _)| other != name && is_optional(other));
            if is_suspect && (self.decodes)(&around(Value::Null).to_string()) {
                return Some(format!("/{name}"));
            }
            if let Some(rest) = self.under(field, &around) {
                return Some(format!("/{name}{rest}"));
            }
        }
        let in_list =
            schema.get("items").and_then(|it| self.under(it, &|item| surround(json!([item]))));
        let in_map = schema
            .get("additionalProperties")
            .and_then(|it| self.under(it, &|value| surround(json!({"a": value}))));
        if let Some(rest) = in_list.or(in_map) {
            return Some(format!("/*{rest}"));
        }
        // In an untagged enum, it may be another variant that takes the wrong value.
        let is_untagged =
            list(schema, "anyOf").iter().filter(|it| it["type"] != "null").count() > 1;
        alternatives(schema)
            .filter(|_| !is_untagged)
            .find_map(|variant| self.under(variant, surround))
    }
}

/// A small value that `schema`'s type is likely to decode. One that it does not only means that nothing is found.
fn sample(bundle: &Bundle, schema: &Value, depth: usize) -> Value {
    let inner = |schema| sample(bundle, schema, depth + 1);
    let types = bundle.types(schema);
    if depth > DEEPEST_SAMPLE || depth > 0 && types.contains(JsonType::Null) {
        Value::Null
    } else if let Some([first, ..]) = constants(schema) {
        first.clone()
    } else if let Some(other) = bundle.target(schema).or_else(|| alternatives(schema).next()) {
        inner(other)
    } else if types.contains(JsonType::Object) {
        required(schema).map(|name| (name, inner(&schema["properties"][name]))).collect()
    } else if types.contains(JsonType::Array) {
        list(schema, "prefixItems").iter().map(inner).collect()
    } else if types.contains(JsonType::String) {
        json!(match schema["format"].as_str() {
            Some("uuid") => "00000000-0000-0000-0000-000000000000",
            Some("date") => "2000-01-01",
            Some("date-time") => "2000-01-01T00:00:00Z",
            Some("uri") => "a:b",
            _ => "1",
        })
    } else if types.contains(JsonType::Boolean) {
        json!(true)
    } else {
        json!(1)
    }
}
