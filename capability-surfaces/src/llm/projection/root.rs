//! The root of a schema, where providers take only a plain object.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::keywords::into_words;

const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Lists the properties of the root's branches as its own, and says in words how they may be combined.
pub(super) fn flatten(root: &mut Value) {
    let refused = [&COMBINERS[..], &["not", "enum", "const"]].concat();
    if !refused.iter().any(|keyword| root.get(keyword).is_some()) {
        return;
    }
    let mut found = BTreeMap::new();
    gather(root, root, &mut BTreeSet::new(), &mut found);
    let (required, is_closed) = (always_required(root), root["additionalProperties"] == false);
    let mut properties = root["properties"].as_object().cloned().unwrap_or_default();
    for (name, mut schemas) in found {
        // An empty schema only lets the name through a closed root, and leaves the rest to a branch.
        if properties.get(&name).map_or(!is_closed, says_nothing) {
            let schema = match schemas.len() {
                0 | 1 => schemas.pop().unwrap_or_else(|| json!({})),
                _ => json!({ "anyOf": schemas }),
            };
            properties.insert(name, schema);
        }
    }
    forget_repeats(root, &properties);
    let Value::Object(keywords) = root else { return };
    keywords.insert("properties".to_owned(), properties.into());
    if !required.is_empty() {
        keywords.insert("required".to_owned(), json!(required));
    }
    // What counts as evaluated depends on the branches.
    into_words(keywords, &[&refused[..], &["unevaluatedProperties"]].concat());
}

/// Whether Anthropic takes `name` for a property of the root.
pub(super) fn is_plain_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// Describes the root's properties with other names in words, and opens the root so that they can be sent.
pub(super) fn describe_odd_names(root: &mut Value) {
    const OTHERS: &str = "also takes the properties";
    let Value::Object(keywords) = root else { return };
    let Some(Value::Object(properties)) = keywords.get_mut("properties") else { return };
    let (plain, odd): (Map<_, _>, Map<_, _>) =
        std::mem::take(properties).into_iter().partition(|(name, _)| is_plain_name(name));
    *properties = plain;
    if !odd.is_empty() {
        keywords.remove("additionalProperties");
        keywords.remove("unevaluatedProperties");
        keywords.insert(OTHERS.to_owned(), odd.into());
        let mut required = keywords.get("required").cloned();
        into_words(keywords, &[OTHERS, "required"]);
        if let Some(Value::Array(names)) = &mut required {
            names.retain(|name| name.as_str().is_some_and(is_plain_name));
        }
        keywords.extend(required.map(|names| ("required".to_owned(), names)));
    }
}

fn branches<'a>(schema: &'a Value, combiner: &str) -> &'a [Value] {
    schema[combiner].as_array().map_or(&[], Vec::as_slice)
}

fn says_nothing(schema: &Value) -> bool {
    schema == true || schema.as_object().is_some_and(Map::is_empty)
}

/// Collects the different schemas that the branches of `schema` give each property.
fn gather<'a>(
    root: &'a Value,
    schema: &'a Value,
    followed: &mut BTreeSet<&'a str>,
    found: &mut BTreeMap<String, Vec<Value>>,
) {
    let target = schema["$ref"].as_str().filter(|target| followed.insert(target));
    let target = target.and_then(|target| root.pointer(target.trim_start_matches('#')));
    for branch in COMBINERS.iter().flat_map(|combiner| branches(schema, combiner)).chain(target) {
        for (name, property) in branch["properties"].as_object().into_iter().flatten() {
            let schemas = found.entry(name.clone()).or_default();
            if property.is_object() && !says_nothing(property) && !schemas.contains(property) {
                schemas.push(property.clone());
            }
        }
        gather(root, branch, followed, found);
    }
}

/// The names that a value must have, whichever branches it meets.
fn always_required(schema: &Value) -> BTreeSet<String> {
    let own = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut names: BTreeSet<_> = own.map(str::to_owned).collect();
    names.extend(branches(schema, "allOf").iter().flat_map(always_required));
    for union in ["anyOf", "oneOf"] {
        let each = branches(schema, union).iter().map(always_required);
        names.extend(each.reduce(|some, others| &some & &others).unwrap_or_default());
    }
    names
}

/// Empties each property of a branch that the root now gives word for word, so that the model reads it once.
fn forget_repeats(schema: &mut Value, listed: &Map<String, Value>) {
    for combiner in COMBINERS {
        for branch in schema.get_mut(combiner).and_then(Value::as_array_mut).into_iter().flatten() {
            let properties = branch.get_mut("properties").and_then(Value::as_object_mut);
            for (name, property) in properties.into_iter().flatten() {
                if listed.get(name) == Some(property) {
                    *property = json!({});
                }
            }
            forget_repeats(branch, listed);
        }
    }
}
