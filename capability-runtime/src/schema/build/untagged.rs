//! Refuses input types in which serde could read a value under other rules than the schema did.
//!
//! serde gives an untagged value to the first variant that decodes. Decoding ignores unknown keys
//! and declared bounds, so that may be an earlier variant than the one the value is valid for. It
//! may be a later one too, since a type can refuse more than its schema does, as `try_from` does.

use std::cmp::Ordering;
use std::collections::HashMap;

use jsonschema::JsonType;
use serde_json::Value;

use super::bundle::{Bundle, bound_order, constants};
use super::portable::range;
use super::subschemas::{alternatives, is_annotation, list, pairs, properties, required};
use super::unlisted;
use crate::schema::SchemaError;
use crate::schema::facts::{Fact, Facts};

/// The schema of any value.
static ANY: Value = Value::Bool(true);

pub(super) fn check(bundle: &Bundle, facts: &Facts) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    let comparison = |forgives_lost_keys| Comparison {
        bundle,
        facts,
        forgives_lost_keys,
        known: HashMap::new(),
    };
    // Listing the variant with more fields first is the usual way to write such an enum.
    let (mut strict, mut forgiving) = (comparison(false), comparison(true));
    bundle.visit(|schema, path| {
        errors.extend(unlisted::check(bundle, facts, schema, path));
        if has_fields_and_a_map(schema, facts) {
            errors.push(SchemaError::new(
                path,
                "a flattened map accepts every key, so an alias or a skipped field could be set \
                 unchecked; remove `#[serde(flatten)]`, so that the map is a field of its own",
            ));
        }
        let variants = list(schema, "anyOf");
        let overlap = pairs(variants).find_map(|(earlier, later)| {
            let (first, second) = (&variants[earlier], &variants[later]);
            if strict.read(first, second) == Reading::Wrongly {
                return Some((later + 1, earlier + 1));
            }
            let may_lose_keys = unlisted::may_refuse_its_own_keys(bundle, facts, first, second);
            let fallback = if may_lose_keys { &mut strict } else { &mut forgiving };
            let falls_through =
                !always_decodes(first, facts) && fallback.read(second, first) == Reading::Wrongly;
            falls_through.then_some((earlier + 1, later + 1))
        });
        errors.extend(overlap.map(|(valid, decoded)| {
            let problem = format!(
                "a value that is valid for variant {valid} of this untagged enum can decode as \
                 variant {decoded}, unchecked by that variant's schema; tag the enum, or add \
                 `#[serde(deny_unknown_fields)]` if the variants differ in their keys"
            );
            SchemaError::new(path, problem)
        }));
    });
    errors.dedup();
    errors
}

/// Whether `variant` is a free-form value, or a scalar whose schema says all that its decoder asks.
fn always_decodes(variant: &Value, facts: &Facts) -> bool {
    if facts.has(variant, |it| matches!(it, Fact::MayRefuse)) {
        return false;
    }
    let is_free_form =
        variant.as_object().is_some_and(|it| it.keys().all(|key| is_annotation(key)));
    // serde cannot buffer a 128-bit integer, so such a variant never decodes.
    let is_typed = variant["format"]
        .as_str()
        .is_some_and(|format| !matches!(format, "email" | "uri" | "int128" | "uint128"));
    let is_unit_enum = alternatives(variant).next().is_some()
        && alternatives(variant).all(|it| constants(it).is_some());
    is_free_form || is_typed || is_unit_enum || constants(variant).is_some()
}

fn has_fields_and_a_map(schema: &Value, facts: &Facts) -> bool {
    // A tag is no field: `Variant(HashMap<..>)` has one.
    let has_fields = properties(schema).any(|(_, field)| field.get("const").is_none())
        || schema["type"] == "object" && facts.has(schema, |it| matches!(it, Fact::Unlisted(_)));
    is_open(schema) && has_fields
}

fn is_open(schema: &Value) -> bool {
    rest(schema).next().is_some()
}

/// The schemas of the keys that `schema` does not list.
fn rest(schema: &Value) -> impl Iterator<Item = &Value> {
    let patterned =
        schema.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
    let free_form =
        (*schema == true || (schema.is_object() && schema.get("type").is_none())).then_some(&ANY);
    let additional =
        schema.get("additionalProperties").or(free_form).filter(|rest| **rest != false);
    patterned.map(|(_, value)| value).chain(additional)
}

/// What one type's decoder does with the valid values of another, at worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    /// It decodes none.
    Never,
    /// Those that it decodes are valid for it too.
    Rightly,
    /// It decodes one that its own schema refuses.
    Wrongly,
}

impl Reading {
    fn rightly_if(holds: bool) -> Self {
        if holds { Self::Rightly } else { Self::Wrongly }
    }

    /// Of a value made of `parts`, each of which is there and has to decode.
    fn of_all(parts: impl IntoIterator<Item = Self>) -> Self {
        let join = |all: Self, part: Self| {
            if all.min(part) == Self::Never { Self::Never } else { all.max(part) }
        };
        parts.into_iter().fold(Self::Rightly, join)
    }

    /// Of a part that may be left out.
    fn optional(self) -> Self {
        self.max(Self::Rightly)
    }
}

struct Comparison<'a> {
    bundle: &'a Bundle,
    facts: &'a Facts,
    /// Whether only broken bounds count, and not keys that the decoder ignores.
    forgives_lost_keys: bool,
    /// The readings of pairs with a reference, so that recursive types end.
    known: HashMap<(*const Value, *const Value), Reading>,
}

impl<'a> Comparison<'a> {
    /// How the type of `reader` decodes the values that `writer` accepts.
    fn read(&mut self, reader: &'a Value, writer: &'a Value) -> Reading {
        let (reader_target, writer_target) =
            (self.bundle.target(reader), self.bundle.target(writer));
        if reader_target.or(writer_target).is_some() {
            // A field's bounds stand beside the reference to its recursive type.
            let is_implied = reader_target.is_none() || implied(reader, writer, false);
            let at_best = |reading| Reading::of_all([reading, Reading::rightly_if(is_implied)]);
            let (reader, writer) =
                (reader_target.unwrap_or(reader), writer_target.unwrap_or(writer));
            let pair = (std::ptr::from_ref(reader), std::ptr::from_ref(writer));
            if let Some(&reading) = self.known.get(&pair) {
                return at_best(reading);
            }
            self.known.insert(pair, Reading::Rightly);
            let reading = self.read(reader, writer);
            self.known.insert(pair, reading);
            return at_best(reading);
        }
        if reader == writer {
            return Reading::Rightly;
        }
        if let Some(worst) = alternatives(writer).map(|writer| self.read(reader, writer)).max() {
            return worst;
        }
        if let Some(worst) = alternatives(reader).map(|reader| self.read(reader, writer)).max() {
            return worst;
        }
        let (reads, writes) = (self.bundle.types(reader), self.bundle.types(writer));
        let is_free_form = reader.get("type").is_none() && constants(reader).is_none();
        let read_as = |kind| match kind {
            _ if is_free_form => Reading::rightly_if(implied(reader, writer, true)),
            JsonType::Array if !reads.contains(kind) && reads.contains(JsonType::Object) => {
                self.struct_from_array(reader, writer)
            }
            _ if !reads.contains(kind) => Reading::Never,
            JsonType::Object => self.object(reader, writer),
            JsonType::Array => self.array(reader, writer),
            JsonType::Null => Reading::Rightly,
            _ => scalar(reader, writer, self.facts.has(reader, |it| matches!(it, Fact::Stated))),
        };
        writes.iter().map(read_as).max().unwrap_or(Reading::Never)
    }

    fn object(&mut self, reader: &'a Value, writer: &'a Value) -> Reading {
        let mut parts = vec![Reading::rightly_if(implied(reader, writer, false))];
        for name in required(reader).filter(|name| writer["properties"].get(name).is_none()) {
            let field = reader["properties"].get(name).unwrap_or(&ANY);
            parts.push(
                rest(writer).map(|value| self.read(field, value)).max().unwrap_or(Reading::Never),
            );
        }
        for (name, value) in properties(writer) {
            let reading = match reader["properties"].get(name) {
                Some(field) => self.read(field, value),
                None => self.unlisted(reader, value),
            };
            let is_needed = required(writer).chain(required(reader)).any(|needed| needed == name);
            parts.push(if is_needed { reading } else { reading.optional() });
        }
        for value in rest(writer) {
            // A key of the caller's choosing could be an alias, or a field that the schema skips.
            let is_map = is_open(reader) && properties(reader).next().is_none();
            parts.push(if is_map {
                self.unlisted(reader, value).optional()
            } else {
                Reading::Wrongly
            });
        }
        Reading::of_all(parts)
    }

    /// How `reader` takes a key that it does not list.
    fn unlisted(&mut self, reader: &'a Value, value: &'a Value) -> Reading {
        let denies_unknown = reader["additionalProperties"] == false;
        let as_map = rest(reader).map(|rest| self.read(rest, value)).max();
        as_map.unwrap_or(if denies_unknown {
            Reading::Never
        } else {
            Reading::rightly_if(self.forgives_lost_keys)
        })
    }

    fn array(&mut self, reader: &'a Value, writer: &'a Value) -> Reading {
        let (tuple, theirs) = (list(reader, "prefixItems"), list(writer, "prefixItems"));
        let least = writer["minItems"].as_u64().unwrap_or(0);
        let most = writer["maxItems"].as_u64().unwrap_or(u64::MAX);
        if !tuple.is_empty() && !(least..=most).contains(&(tuple.len() as u64)) {
            return Reading::Never;
        }
        let element = |schema: &'a Value, index: usize| {
            list(schema, "prefixItems").get(index).or(schema.get("items")).unwrap_or(&ANY)
        };
        // A tuple's decoder enforces its length.
        let mut parts =
            vec![Reading::rightly_if(!tuple.is_empty() || implied(reader, writer, false))];
        for index in 0..tuple.len().max(theirs.len()).max(1) {
            let reading = self.read(element(reader, index), element(writer, index));
            parts.push(if tuple.is_empty() && least == 0 { reading.optional() } else { reading });
        }
        Reading::of_all(parts)
    }

    /// serde also reads a struct from an array of its fields.
    fn struct_from_array(&mut self, reader: &'a Value, writer: &'a Value) -> Reading {
        if is_open(reader) {
            return Reading::Never;
        }
        let mut elements: Vec<_> =
            list(writer, "prefixItems").iter().chain(writer.get("items")).collect();
        if elements.is_empty() {
            elements.push(&ANY);
        }
        let mut parts = vec![Reading::rightly_if(self.forgives_lost_keys)];
        for (_, field) in properties(reader) {
            let readings = elements.iter().map(|element| self.read(field, element));
            let worst = readings.max().unwrap_or(Reading::Never);
            parts.push(if field.get("default").is_some() { worst.optional() } else { worst });
        }
        Reading::of_all(parts)
    }
}

/// `is_stated` says that the reader's format or constants come from an attribute, and not from its decoder.
fn scalar(reader: &Value, writer: &Value, is_stated: bool) -> Reading {
    match (constants(reader), constants(writer)) {
        (Some(ours), theirs) if is_stated => {
            Reading::rightly_if(theirs.is_some_and(|it| it.iter().all(|it| ours.contains(it))))
        }
        (Some(ours), Some(theirs)) if !ours.iter().any(|value| theirs.contains(value)) => {
            Reading::Never
        }
        (Some(_), _) => Reading::Rightly,
        (None, _) => Reading::rightly_if(implied(reader, writer, is_stated)),
    }
}

/// Whether each constraint of `reader` is enforced by its decoder or follows from `writer`.
fn implied(reader: &Value, writer: &Value, is_stated: bool) -> bool {
    let natural = |schema: &Value| schema["format"].as_str().and_then(range);
    let (ours, theirs) = (natural(reader), natural(writer));
    // An `f32` takes any number, and makes a large one infinite.
    let is_f32 = reader["format"] == "float";
    let within = |keyword: &str, bound: &Value, looser: Ordering| {
        let end = |range: &Option<(Value, Value)>| {
            range
                .clone()
                .map(|(least, greatest)| if looser == Ordering::Less { least } else { greatest })
        };
        [writer.get(keyword).cloned(), end(&theirs), end(&ours).filter(|_| !is_f32)]
            .iter()
            .flatten()
            .any(|known| bound_order(known, bound).is_some_and(|order| order != looser))
    };
    let holds = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "minimum" | "minLength" | "minItems" | "minProperties" => {
            within(keyword, value, Ordering::Less)
        }
        "maximum" | "maxLength" | "maxItems" | "maxProperties" => {
            within(keyword, value, Ordering::Greater)
        }
        // Attributes put these on a plain `String`. Other formats come from types that parse them.
        "format" if value == "email" || value == "uri" || is_stated && ours.is_none() => {
            value == "double" || writer.get(keyword) == Some(value)
        }
        "format" if is_f32 => writer["format"] != "double" && writer["format"].is_string(),
        "pattern" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "uniqueItems"
        | "contains" | "propertyNames" | "dependentRequired" | "not" | "if" | "allOf" => {
            writer.get(keyword) == Some(value)
        }
        _ => true,
    };
    reader.as_object().into_iter().flatten().all(holds)
}
