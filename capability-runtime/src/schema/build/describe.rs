//! Asks schemars for a type's schema, and puts back what schemars left out of it.

use std::collections::BTreeSet;

use schemars::SchemaGenerator;
use schemars::generate::{Contract, SchemaSettings};
use serde_json::{Value, json};

use super::bundle::Bundle;
use super::inline::inline;
use super::merge::conjoin;
use super::subschemas::{set, take, walk, walk_mut};
use super::{Built, none_of, restore};
use crate::schema::SchemaError;
use crate::schema::facts::{Fact, Facts, Limit, Note, Reach, is_mark};
use crate::schema::secret::MARK;

/// Writes a schema with a generator, which keeps its definitions.
pub(super) type Describe<'a> = &'a dyn Fn(&mut SchemaGenerator) -> Value;

/// What schemars wrote, as one document with its definitions under `$defs`.
pub(super) fn generate(settings: SchemaSettings, describe: Describe<'_>) -> Value {
    let mut generator = settings.into_generator();
    let root = describe(&mut generator);
    // `json!` would copy both.
    Value::from_iter([("root", root), ("$defs", generator.take_definitions(false).into())])
}

/// Calls `change` with every schema of such a document.
pub(super) fn change(source: &mut Value, mut change: impl FnMut(&mut Value)) {
    walk_mut(&mut source["root"], &mut change);
    let definitions = source["$defs"].as_object_mut().into_iter().flatten();
    definitions.for_each(|(_, definition)| walk_mut(definition, &mut change));
}

/// The root as schemars wrote it, the schema with its references written out, and the notes on that.
pub(super) fn describe(
    contract: Contract,
    describe: Describe<'_>,
) -> Built<(Value, Bundle, Facts)> {
    let is_input = contract.is_deserialize();
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.contract = contract);
    let (mut source, mut facts) = Facts::gather(|| generate(settings.clone(), describe));

    let mut errors = Vec::new();
    if facts.any(|it| matches!(it, Fact::Key(_) | Fact::Expects)) {
        change(&mut source, |schema| recover_keys(schema, &facts));
        errors = unplaced(&mut source, &facts);
    }
    errors.extend(restore::bounds(&mut source, &facts, settings.clone(), describe));
    none_of(errors)?;
    restore::suspect_unknown_types(&mut source, &mut facts);
    if facts.any(|it| matches!(it, Fact::Tag(..))) {
        change(&mut source, |schema| add_tags(schema, &mut facts, is_input));
    }

    let root = source["root"].take();
    let mut bundle = inline(root.clone(), &source)?;
    if facts.any(|it| matches!(it, Fact::Described(..))) {
        mark_hidden_secrets(&mut bundle, &facts, &settings);
    }
    Ok((root, bundle, facts))
}

/// Undoes the pattern that a string type wears in case it is a map's key, and gives such a map the key's bounds.
fn recover_keys(schema: &mut Value, facts: &Facts) {
    let key = |pattern: &str| match &facts.get(pattern)?.fact {
        Fact::Key(key) => Some(key.clone()),
        _ => None,
    };
    if let Some(mut own) = schema.get("pattern").and_then(Value::as_str).and_then(key) {
        recover_keys(&mut own, facts);
        match take(&mut own, "pattern") {
            Some(pattern) => set(schema, "pattern", pattern),
            None => drop(take(schema, "pattern")),
        }
    }
    let patterns = schema.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
    let keys: Vec<_> = patterns.filter_map(|(mark, _)| Some((mark.clone(), key(mark)?))).collect();
    for (mark, mut key) in keys {
        recover_keys(&mut key, facts);
        let values = take(&mut schema["patternProperties"], &mark).unwrap_or_default();
        match key["pattern"].as_str() {
            Some(pattern) => schema["patternProperties"][pattern] = values,
            None => set(schema, "additionalProperties", values),
        }
        if schema["patternProperties"] == json!({}) {
            take(schema, "patternProperties");
        }
        let is_kept = |note: &Note| matches!(note.fact, Fact::Bound(Limit::Pattern(_), ..));
        if facts.on(&key).any(|note| constrains(note) && !is_kept(note)) {
            set(&mut key, &mark, true);
            conjoin(schema, json!({ "propertyNames": key }));
        } else {
            set(schema, &mark, true);
        }
    }
}

fn constrains(note: &Note) -> bool {
    matches!(
        note.fact,
        Fact::Bound(..) | Fact::Rule(..) | Fact::Stated | Fact::Derived(Reach::Library, _)
    )
}

/// Names each bound that found no place in the schema.
fn unplaced(source: &mut Value, facts: &Facts) -> Vec<SchemaError> {
    let mut placed = BTreeSet::new();
    change(source, |schema| {
        let keywords = schema.as_object().into_iter().flat_map(|it| it.keys());
        placed.extend(keywords.filter(|keyword| is_mark(keyword)).cloned());
    });
    let is_bounded =
        |site: &str| facts.all(|it| matches!(it, Fact::Bound(..))).any(|(_, it)| it.site == site);
    // schemars describes a tagged variant's struct twice, and throws the first away.
    let is_scalar = |key: &Value| {
        restore::target(source, key).unwrap_or(key).get("type").is_some_and(|it| it != "object")
    };
    let problem = |(mark, note): (String, &Note)| match &note.fact {
        Fact::Expects if !is_bounded(note.site) => Some(format!(
            "schemars does not read the attributes of `{}`, because the field is flattened or its type is \
             described by another; put them where the schema comes from, or make it an ordinary field",
            note.site
        )),
        Fact::Key(key)
            if !placed.contains(&mark) && is_scalar(key) && facts.on(key).any(constrains) =>
        {
            Some(format!(
                "`{}` is a map's key, where a schema can bound only a plain string; make the keys \
                 strings, or use a list of entries",
                note.site
            ))
        }
        _ => None,
    };
    facts
        .all(|it| matches!(it, Fact::Key(_) | Fact::Expects))
        .filter_map(problem)
        .map(|problem| SchemaError::new("", problem))
        .collect()
}

/// Lists the key that `#[serde(tag = "…")]` writes into a struct. Decoding ignores it, unless it is denied.
fn add_tags(schema: &mut Value, facts: &mut Facts, is_input: bool) {
    let tags = facts.on(schema).filter_map(|note| match note.fact {
        Fact::Tag(name, value) => Some((name, value)),
        _ => None,
    });
    for (name, value) in tags.collect::<Vec<_>>() {
        let mut tag = json!({ "type": "string", "const": value });
        facts.add(&mut tag, "", Fact::Stated);
        if !is_input {
            conjoin(schema, json!({ "properties": { name: tag }, "required": [name] }));
        } else if schema.get("additionalProperties").is_none_or(|rest| *rest != false) {
            conjoin(schema, json!({ "properties": { name: tag } }));
        }
    }
}

/// Marks a value secret as a whole if it is described by another type, which does not say where its secrets are.
fn mark_hidden_secrets(bundle: &mut Bundle, facts: &Facts, settings: &SchemaSettings) {
    let holders = super::Holders::of(bundle);
    let hides_secret = |fact: &Fact| {
        let Fact::Described(is_visible, real) = fact else { return false };
        *is_visible
            || real.is_some_and(|real| {
                let source = generate(settings.clone(), &|generator| real(generator).to_value());
                let definitions =
                    source["$defs"].as_object().into_iter().flat_map(|it| it.values());
                let mut found = false;
                for top in definitions.chain([&source["root"]]) {
                    walk(top, &mut String::new(), &mut |it, _| found |= super::is_marked(it));
                }
                found
            })
    };
    bundle.change(|schema| {
        if facts.has(schema, hides_secret) && !holders.holds(schema) {
            set(schema, MARK, true);
        }
    });
}
