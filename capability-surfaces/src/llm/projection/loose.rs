//! The schema of a tool that is not strict. Its arguments are the contract's own.

use serde_json::{Map, Value, json};

use super::keywords::{Dialect, into_words, is_noise, types};
use super::pattern::is_portable;
use super::root;
use crate::llm::Provider;

/// The keywords that hold subschemas by name, and those that hold one or a list.
const NAMED: [&str; 3] = ["properties", "$defs", "patternProperties"];
const UNNAMED: [&str; 6] =
    ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];

/// Keywords that go together, and whose meaning would be upset if a pattern within them were left out.
const TESTS: [&[&str]; 7] = [
    &["not"],
    &["if", "then", "else"],
    &["contains", "minContains", "maxContains"],
    &["propertyNames"],
    &["dependentSchemas"],
    &["unevaluatedItems"],
    &["unevaluatedProperties"],
];

pub(in crate::llm) fn loose(provider: Provider, schema: &Value) -> Value {
    match provider {
        Provider::OpenAiChat | Provider::OpenAiResponses => plain(schema),
        Provider::Anthropic => portable(schema),
        Provider::Gemini => {
            let mut schema = plain(schema);
            rewrite(&mut schema, &for_gemini);
            schema
        }
    }
}

/// A schema for when the provider may be any.
pub(in crate::llm) fn portable(schema: &Value) -> Value {
    let mut schema = plain(schema);
    root::describe_odd_names(&mut schema);
    schema
}

/// The contract's schema, less what tells a model nothing, and with words for what would fail a request.
fn plain(schema: &Value) -> Value {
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
    root::flatten(&mut schema);
    describe_odd_patterns(&mut schema);
    schema
}

/// Puts each pattern that is not portable into words, at any depth.
fn describe_odd_patterns(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    let is_odd = |name: &&str| keywords.get(*name).is_some_and(|it| has_odd_pattern(name, it));
    let mut odd = Vec::new();
    for group in TESTS.into_iter().chain([&["pattern"][..]]) {
        odd.extend(group.iter().filter(|_| group.iter().any(is_odd)));
    }
    if is_odd(&"patternProperties") {
        // Without it, these would refuse the keys that it lets in.
        odd.extend(["patternProperties", "additionalProperties", "unevaluatedProperties"]);
    }
    // The patterns may have been all that told its branches apart.
    if is_odd(&"oneOf") {
        if keywords.contains_key("anyOf") {
            odd.push("oneOf");
        } else if let Some(branches) = keywords.remove("oneOf") {
            keywords.insert("anyOf".to_owned(), branches);
        }
    }
    into_words(keywords, &odd);
    subschemas(schema).into_iter().for_each(describe_odd_patterns);
}

/// Whether a member of a schema, or anything within it, is a pattern that is not portable.
fn has_odd_pattern(key: &str, value: &Value) -> bool {
    match value {
        Value::String(pattern) => key == "pattern" && !is_portable(pattern),
        Value::Array(items) => items.iter().any(|item| has_odd_pattern("", item)),
        Value::Object(members) => members.iter().any(|(name, member)| {
            key == "patternProperties" && !is_portable(name) || has_odd_pattern(name, member)
        }),
        _ => false,
    }
}

/// Changes each subschema, and then the schema.
fn rewrite(schema: &mut Value, change: &impl Fn(&mut Value)) {
    subschemas(schema).into_iter().for_each(|child| rewrite(child, change));
    change(schema);
}

fn subschemas(schema: &mut Value) -> Vec<&mut Value> {
    let mut children = Vec::new();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (NAMED.contains(&&**keyword), UNNAMED.contains(&&**keyword), value) {
            (true, _, Value::Object(named)) => children.extend(named.values_mut()),
            (_, true, Value::Array(list)) => children.extend(list),
            (_, true, child) => children.push(child),
            _ => {}
        }
    }
    children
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
