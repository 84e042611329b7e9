//! What a decoder does that its schema does not show, where serde would then go on to another in silence.

use schemars::generate::Contract;
use serde_json::Value;

use super::bundle::Bundle;
use super::describe::describe;
use super::subschemas::{list, properties, required, walk};
use crate::schema::facts::{Fact, Facts};
use crate::schema::{SchemaError, SchemaFn};

/// Refuses an untagged enum in which one variant's schema could let a name through to another's decoder.
pub(super) fn check(
    bundle: &Bundle,
    facts: &Facts,
    union: &Value,
    path: &str,
) -> Option<SchemaError> {
    let variants: Vec<_> = list(union, "anyOf").iter().filter(|it| it["type"] != "null").collect();
    let is_listed_by = |other: &Value, name: Option<&str>| {
        name.is_none_or(|name| anywhere(bundle, other, &|it| it["properties"].get(name).is_some()))
    };
    // What is written on the enum's own variants is noted on the enum. One that is skipped is not among these.
    let has_own = variants.iter().any(|variant| {
        facts.has(union, |it| matches!(it, Fact::Unlisted(name) if is_listed_by(variant, *name)))
    });
    let exposes = |variant: &Value, other: &Value| {
        let takes =
            |fact: &Fact| matches!(fact, Fact::Unlisted(name) if is_listed_by(other, *name));
        !std::ptr::eq(variant, other)
            && !bundle.types(variant).intersect(bundle.types(other)).is_empty()
            && anywhere(bundle, variant, &|it| facts.has(it, takes))
    };
    let problem = "an alias or something that the schema skips could be reached through another variant \
                   of this untagged enum; tag the enum, or write `#[serde(skip_deserializing)]` in place \
                   of `#[schemars(skip)]`";
    (has_own || variants.iter().any(|it| variants.iter().any(|other| exposes(it, other))))
        .then(|| SchemaError::new(path, problem))
}

/// Whether `variant` may fail to decode a valid value over a key that `fallback` would ignore.
pub(super) fn may_refuse_its_own_keys(
    bundle: &Bundle,
    facts: &Facts,
    variant: &Value,
    fallback: &Value,
) -> bool {
    let may_refuse = |schema: &Value| may_refuse(schema, facts);
    let [variant, fallback] = [variant, fallback].map(|it| bundle.target(it).unwrap_or(it));
    let mut own =
        properties(variant).filter(|(name, _)| fallback["properties"].get(name).is_none());
    may_refuse(variant) || own.any(|(_, field)| anywhere(bundle, field, &may_refuse))
}

/// Whether serde could make a flattened `option` `None`, although valid fields of it were sent.
pub(super) fn may_become_none(option: SchemaFn) -> bool {
    describe(Contract::Deserialize, &|it| option(it).to_value()).is_ok_and(|(_, bundle, facts)| {
        let some = list(&bundle.root, "anyOf").first().unwrap_or(&bundle.root);
        let some = bundle.target(some).unwrap_or(some);
        // schemars makes every field of the struct optional, and leaves those of an enum's variants as they are.
        let is_partial = required(some).next().is_some()
            && some["properties"].as_object().is_some_and(|it| it.len() > 1);
        is_partial || anywhere(&bundle, some, &|it| may_refuse(it, &facts))
    })
}

/// Whether the decoder may refuse a value that this one schema accepts.
fn may_refuse(schema: &Value, facts: &Facts) -> bool {
    let is_parsed = schema["format"].as_str().is_some_and(|format| match format {
        "int128" | "uint128" => true,
        _ => !(format.contains("int") || matches!(format, "float" | "double" | "email" | "uuid")),
    });
    is_parsed
        || schema.get("patternProperties").is_some()
        || facts.has(schema, |it| matches!(it, Fact::MayRefuse))
}

/// Whether `schema`, or any that it holds or refers to, is wanted.
pub(super) fn anywhere(
    bundle: &Bundle,
    schema: &Value,
    is_wanted: &dyn Fn(&Value) -> bool,
) -> bool {
    let reached = bundle.reached_from(vec![schema]);
    let mut found = false;
    for top in reached.iter().filter_map(|name| bundle.definitions.get(name)).chain([schema]) {
        walk(top, &mut String::new(), &mut |it, _| found = found || is_wanted(it));
    }
    found
}
