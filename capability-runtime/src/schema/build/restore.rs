//! Recovers the bounds on fields of named types, for types that lack the prelude's derive.
//!
//! schemars drops a bound beside a `$ref`. It keeps it if every type is written in place, but then the field's bound
//! replaces the type's own. So the type is described both ways, and what only the second says goes beside the `$ref`.

use std::collections::{BTreeSet, HashMap, HashSet};

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::bundle::constants;
use super::describe::{Describe, change, generate};
use super::inline::{DEEPEST_PASS, resolve};
use super::merge::conjoin;
use super::subschemas::{alternatives, list, walk};
use crate::schema::SchemaError;
use crate::schema::facts::{Fact, Facts};

/// The keywords that schemars' attributes write.
const BOUNDS: [&str; 8] =
    ["minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum", "pattern", "format"];
/// How many types may be written in place. The number can grow exponentially with the types' depth.
const MOST_WRITTEN: usize = 20_000;

/// Adds the dropped bounds to `source`, and names the fields whose bounds cannot be seen.
pub(super) fn bounds(
    source: &mut Value,
    facts: &Facts,
    settings: SchemaSettings,
    describe: Describe<'_>,
) -> Vec<SchemaError> {
    let definitions = || source["$defs"].as_object().into_iter().flatten();
    if !definitions().any(|(_, definition)| bounded_part(source, definition).is_some()) {
        return Vec::new();
    }
    let mut writing = Writing { source, open: Vec::new(), defined: BTreeSet::new(), count: 0 };
    let inlined = match writing.fits(&source["root"]) {
        true => generate(settings.with(|it| it.inline_subschemas = true), describe),
        false => Value::Null,
    };
    let mut both =
        Both { source, inlined: &inlined, found: HashMap::new(), followed: HashSet::new() };
    both.compare(&source["root"], &inlined["root"], false);
    let mut found = both.found;

    let mut errors = Vec::new();
    for (name, definition) in definitions().filter(|(_, it)| !facts.has(it, is_derived)) {
        walk(definition, &mut name.clone(), &mut |schema, path| {
            let part = target(source, schema).and_then(|it| bounded_part(source, it));
            if part.is_some_and(|it| constants(it).is_none())
                && !found.contains_key(&std::ptr::from_ref(schema))
            {
                let problem = "schemars would hide a bound on this field, because the type is recursive \
                               or very large; derive `JsonSchema` from `capability_runtime::prelude`";
                errors.push(SchemaError::new(path, problem));
            }
        });
    }
    // A schema's own keywords change last, so the addresses of those inside it still hold.
    change(source, |schema| {
        let bounds = found.remove(&std::ptr::from_ref(schema)).unwrap_or_default();
        if !bounds.is_empty() {
            conjoin(schema, bounds.into());
        }
    });
    errors
}

/// Notes that a named scalar without the prelude's derive may refuse values, as one with `try_from` does.
pub(super) fn suspect_unknown_types(source: &mut Value, facts: &mut Facts) {
    for (_, definition) in source["$defs"].as_object_mut().into_iter().flatten() {
        let is_scalar = definition.get("type").is_some_and(|it| it != "object" && it != "array");
        if is_scalar && constants(definition).is_none() && !facts.has(definition, is_derived) {
            facts.add(definition, "", Fact::MayRefuse);
        }
    }
}

fn is_derived(fact: &Fact) -> bool {
    matches!(fact, Fact::Derived(..))
}

pub(super) fn target<'a>(source: &'a Value, schema: &Value) -> Option<&'a Value> {
    resolve(source, schema.get("$ref")?.as_str()?).ok()
}

/// What is inside an `Option`.
fn optional(schema: &Value) -> Option<&Value> {
    match list(schema, "anyOf") {
        [some, none] if none["type"] == "null" => Some(some),
        _ => None,
    }
}

/// The string, number or list that a bound on `schema` would apply to.
fn bounded_part<'a>(source: &'a Value, schema: &'a Value) -> Option<&'a Value> {
    let inside = |it: &&'a Value| target(source, it).or_else(|| optional(it));
    let last = std::iter::successors(Some(schema), inside).take(DEEPEST_PASS).last()?;
    let is_bounded = last.get("type").is_some_and(|it| it != "object" && it != "null");
    (is_bounded && alternatives(last).next().is_none()).then_some(last)
}

/// Counts the types that schemars would write in place, without writing them.
struct Writing<'a> {
    source: &'a Value,
    open: Vec<&'a str>,
    /// The recursive types, each of which is written once more as a definition.
    defined: BTreeSet<&'a str>,
    count: usize,
}

impl<'a> Writing<'a> {
    fn fits(&mut self, schema: &'a Value) -> bool {
        let mut references = Vec::new();
        walk(schema, &mut String::new(), &mut |it, _| {
            references.extend(it["$ref"].as_str().zip(target(self.source, it)));
        });
        references.into_iter().all(|(name, definition)| {
            self.count += 1;
            if self.open.contains(&name) && !self.defined.insert(name) {
                return true;
            }
            self.open.push(name);
            let fits = self.count <= MOST_WRITTEN
                && self.open.len() <= DEEPEST_PASS
                && self.fits(definition);
            self.open.pop();
            fits
        })
    }
}

/// A walk down both descriptions.
struct Both<'a> {
    source: &'a Value,
    inlined: &'a Value,
    /// For each reference that was seen written out, the bounds that belong beside it.
    found: HashMap<*const Value, Map<String, Value>>,
    followed: HashSet<&'a str>,
}

impl<'a> Both<'a> {
    /// `is_shared` says that the bounds on `written` may be those of one field among several of this type.
    fn compare(&mut self, schema: &'a Value, written: &'a Value, is_shared: bool) {
        if !written.is_object() {
            return;
        }
        if let Some(some) = optional(schema) {
            return self.compare(some, optional(written).unwrap_or(written), is_shared);
        }
        if let Some(definition) = target(self.source, schema) {
            match written["$ref"].as_str().zip(target(self.inlined, written)) {
                Some((name, written)) if self.followed.insert(name) => {
                    self.compare(definition, written, true);
                }
                Some(_) => {}
                None => {
                    let found = self.found.entry(schema).or_default();
                    if !is_shared && bounded_part(self.source, definition).is_some() {
                        found.extend(self::added(self.source, definition, written));
                    }
                    self.compare(definition, written, true);
                }
            }
        }
        self.compare(&schema["items"], &written["items"], is_shared);
        self.compare(&schema["additionalProperties"], &written["additionalProperties"], false);
        for keyword in ["properties", "patternProperties"] {
            for (name, field) in schema[keyword].as_object().into_iter().flatten() {
                self.compare(field, &written[keyword][name], false);
            }
        }
        for keyword in ["prefixItems", "oneOf", "anyOf", "allOf"] {
            let (ours, theirs) = (list(schema, keyword), list(written, keyword));
            if ours.len() == theirs.len() {
                ours.iter()
                    .zip(theirs)
                    .for_each(|(ours, theirs)| self.compare(ours, theirs, false));
            }
        }
    }
}

/// The bounds that `written` and its items have, and `definition` lacks.
fn added(source: &Value, definition: &Value, written: &Value) -> Map<String, Value> {
    let Some(own) = bounded_part(source, definition) else { return Map::new() };
    let differing = BOUNDS.into_iter().filter_map(|keyword| {
        let bound = written.get(keyword).filter(|bound| own.get(keyword) != Some(bound))?;
        Some((keyword.to_owned(), bound.clone()))
    });
    let items = written.get("items").map(|items| added(source, &own["items"], items));
    let items = items.filter(|it| !it.is_empty()).map(|it| ("items".to_owned(), it.into()));
    differing.chain(items).collect()
}
