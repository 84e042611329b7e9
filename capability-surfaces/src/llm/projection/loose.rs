//! The schema of a tool that is not strict. Its arguments are the contract's own.

use serde_json::{Map, Value, json};

use super::keywords::{Dialect, is_noise, types};
use crate::llm::Provider;

/// The keywords that hold subschemas by name, and those that hold one or a list.
const NAMED: [&str; 3] = ["properties", "$defs", "patternProperties"];
const UNNAMED: [&str; 6] =
    ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];

pub(in crate::llm) fn loose(provider: Provider, schema: &Value) -> Value {
    let mut schema = plain(schema);
    if provider == Provider::Gemini {
        rewrite(&mut schema, &for_gemini);
    }
    schema
}

/// The contract's schema, less what tells a model nothing.
pub(in crate::llm) fn plain(schema: &Value) -> Value {
    let mut schema = schema.clone();
    rewrite(&mut schema, &|schema| {
        let is_array = types(schema).contains(&"array");
        let Value::Object(keywords) = schema else { return };
        keywords.retain(|keyword, value| !is_noise(keyword, value));
        // A tuple has none, and OpenAI's strict check is not the only reader that expects it.
        if is_array {
            keywords.entry("items").or_insert_with(|| json!({}));
        }
    });
    schema
}

/// Changes each subschema, and then the schema.
fn rewrite(schema: &mut Value, change: &impl Fn(&mut Value)) {
    let Value::Object(keywords) = schema else { return };
    for (keyword, value) in keywords {
        match value {
            Value::Object(named) if NAMED.contains(&&**keyword) => {
                named.values_mut().for_each(|child| rewrite(child, change));
            }
            _ if !UNNAMED.contains(&&**keyword) => {}
            Value::Array(list) => list.iter_mut().for_each(|child| rewrite(child, change)),
            child => rewrite(child, change),
        }
    }
    change(schema);
}

fn for_gemini(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    let structure = [
        "$defs",
        "$ref",
        "additionalProperties",
        "anyOf",
        "items",
        "oneOf",
        "prefixItems",
        "properties",
        "required",
    ];
    let mut kept: Map<_, _> =
        structure.iter().filter_map(|key| keywords.remove_entry(*key)).collect();
    if let Some(only) = keywords.remove("const") {
        keywords.insert("enum".to_owned(), json!([only]));
    }
    // It has no patterned keys, and what is left would describe a map that can only be empty.
    if keywords.contains_key("patternProperties") {
        kept.remove("additionalProperties");
    }
    // Its enums hold only strings and numbers.
    let is_plain = |value: &Value| value.is_string() || value.is_number();
    let mixed =
        keywords.get("enum").and_then(Value::as_array).filter(|all| !all.iter().all(is_plain));
    if mixed.is_some()
        && let Some(values) = keywords.remove("enum")
    {
        keywords.insert("one of".to_owned(), values);
    }
    *keywords = Dialect::Gemini.filter(std::mem::take(keywords));
    // A reference may have nothing beside it.
    if !keywords.is_empty()
        && !kept.contains_key("anyOf")
        && let Some(target) = kept.remove("$ref")
    {
        kept.insert("anyOf".to_owned(), json!([{ "$ref": target }]));
    }
    keywords.append(&mut kept);
}
