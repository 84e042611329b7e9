//! Writes each declared bound as the keywords that fit its value, and refuses one that fits nothing.

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Map, Value, json};

use super::Holders;
use super::bundle::Bundle;
use super::merge::conjoin;
use super::subschemas::{
    Step, alternatives, children_mut, is_annotation, list, retain, set, take, types_without, walk,
};
use crate::schema::SchemaError;
use crate::schema::decimal::is_decimal;
use crate::schema::facts::{Fact, Facts, Limit, Note};
use crate::schema::secret::MARK;

/// The keywords that mean something for one type of value only.
const KEYWORDS: [(JsonType, &[&str]); 4] = [
    (JsonType::String, &["minLength", "maxLength", "pattern"]),
    (
        JsonType::Integer,
        &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
    ),
    (JsonType::Array, &["minItems", "maxItems", "uniqueItems"]),
    (JsonType::Object, &["minProperties", "maxProperties"]),
];
/// The formats that attributes can put on any field.
const STATED_FORMATS: [&str; 5] = ["email", "uri", "ip", "ipv4", "ipv6"];

/// Names each keyword that is written where no value could be held to it.
pub(super) fn misplaced(bundle: &Bundle) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    bundle.visit(|schema, path| {
        let fits = |kind| {
            bundle.types(schema).contains(kind)
                || kind == JsonType::Integer && may_be_decimal(schema)
        };
        let idle = KEYWORDS.iter().find_map(|(kind, keywords)| {
            keywords
                .iter()
                .copied()
                .find(|keyword| schema.get(keyword).is_some())
                .filter(|_| !fits(*kind))
        });
        let format = schema["format"].as_str().filter(|it| STATED_FORMATS.contains(it));
        if let Some(idle) = idle.or(format.filter(|_| !fits(JsonType::String))) {
            errors.push(SchemaError::new(path, has_no_effect(&format!("`{idle}`"))));
        }
    });
    errors
}

fn may_be_decimal(schema: &Value) -> bool {
    is_decimal(schema) || alternatives(schema).chain(list(schema, "allOf")).any(may_be_decimal)
}

fn has_no_effect(bound: &str) -> String {
    format!(
        "{bound} cannot apply to every value of this type; write `inner(…)` for the items of a list, \
         move it to the field that it is about, or check it in a `validate` function"
    )
}

/// Applies the noted bounds. One that fits nothing is left to its library as a rule, or else refused.
pub(super) fn apply(bundle: &mut Bundle, facts: &mut Facts) -> Vec<SchemaError> {
    let source = bundle.with_root(Value::Null);
    let mut errors = Vec::new();
    bundle.change(|schema| {
        for Note { site, fact } in facts.on(schema).cloned().collect::<Vec<_>>() {
            let Fact::Bound(limit, depth, library) = fact else { continue };
            match library {
                _ if restrict(&source, schema, &limit, depth, facts) => {}
                Some(reach) => facts.add(schema, site, Fact::Rule(limit.name(), reach)),
                None => {
                    let bound = format!("`{}` on `{site}`", limit.name());
                    errors.push(SchemaError::new("", has_no_effect(&bound)));
                }
            }
        }
        bound_bytes(schema);
    });
    errors.dedup();
    errors
}

/// Adds `limit` to `schema`, or to what is `depth` lists or maps inside it. False unless all of that can take it.
fn restrict(
    source: &Bundle,
    schema: &mut Value,
    limit: &Limit,
    depth: usize,
    facts: &mut Facts,
) -> bool {
    let is_union = alternatives(schema).next().is_some();
    if is_union || depth > 0 {
        // A map whose keys are an enum lists them, and requires none.
        let is_map = schema.get("required").is_none();
        let fits = children_mut(schema).into_iter().filter_map(|(step, child)| match step {
            Step::Branch if is_union && child["type"] != "null" => {
                Some(restrict(source, child, limit, depth, facts))
            }
            Step::Element if child.is_object() => {
                Some(restrict(source, child, limit, depth - 1, facts))
            }
            Step::Property(_) if is_map => Some(restrict(source, child, limit, depth - 1, facts)),
            _ => None,
        });
        return fits.reduce(|all, one| all && one).unwrap_or(false);
    }
    let Some(keywords) = keywords(source, schema, limit) else { return false };
    if matches!(limit, Limit::Format(_)) {
        facts.add(schema, "", Fact::Stated);
    }
    conjoin(schema, keywords.into());
    true
}

/// `None` unless they hold for every form of the value, since a caller would otherwise send the form that they miss.
fn keywords(source: &Bundle, schema: &Value, limit: &Limit) -> Option<Map<String, Value>> {
    use JsonType::{Array, Integer, Null, Number, Object, String};
    let (types, named) = (source.types(schema), source.target(schema).unwrap_or(schema));
    let is_map = named.get("required").is_none() && alternatives(named).next().is_none();
    let keyword = |kind| match (limit, kind) {
        // A decimal is held to the bounds of both its forms, whichever it is sent in.
        (Limit::Minimum(_), _) if is_decimal(schema) => Some("minimum"),
        (Limit::Maximum(_), _) if is_decimal(schema) => Some("maximum"),
        (Limit::Minimum(_), Integer | Number) => Some("minimum"),
        (Limit::Maximum(_), Integer | Number) => Some("maximum"),
        (Limit::MinLength(_), Array) => Some("minItems"),
        (Limit::MaxLength(_), Array) => Some("maxItems"),
        (Limit::MinLength(_), Object) if is_map => Some("minProperties"),
        (Limit::MaxLength(_), Object) if is_map => Some("maxProperties"),
        _ if kind != String && !is_decimal(schema) => None,
        (Limit::MinLength(_), _) => Some("minLength"),
        (Limit::MaxLength(_), _) => Some("maxLength"),
        (Limit::Pattern(_) | Limit::Contains(_), _) => Some("pattern"),
        (Limit::Format(_), _) => Some("format"),
        (Limit::Minimum(_) | Limit::Maximum(_), _) => None,
    };
    let value = match limit {
        Limit::MinLength(it) | Limit::MaxLength(it) | Limit::Minimum(it) | Limit::Maximum(it) => {
            it.clone()
        }
        Limit::Pattern(pattern) => pattern.as_str().into(),
        Limit::Contains(text) => regex_syntax::escape(text).into(),
        Limit::Format(format) => (*format).into(),
    };
    // A free-form value is no one thing in several forms.
    let each = types.iter().filter(|kind| *kind != Null).map(keyword);
    let each = each.filter(|it| it.is_some() || types != JsonTypeSet::all());
    let keywords: Map<_, _> =
        each.map(|it| Some((it?.to_owned(), value.clone()))).collect::<Option<_>>()?;
    Some(keywords).filter(|it| !it.is_empty())
}

/// `Bytes` takes a list or a string. A bound on one form must not be passed by sending the other.
fn bound_bytes(schema: &mut Value) {
    let types = list(schema, "type");
    let has = |kind: &str| types.iter().any(|it| it == kind);
    if !(has("array") && has("string") && schema["items"]["format"] == "uint8") {
        return;
    }
    let is_any_byte = schema["items"]["minimum"] == 0 && schema["items"]["maximum"] == u8::MAX;
    if !is_any_byte {
        set(schema, "type", types_without(schema, "string"));
    } else if schema.get("pattern").or(schema.get("format")).is_some() {
        set(schema, "type", types_without(schema, "array"));
    }
    if schema.get("maxLength").is_some() {
        // A string's length counts characters, and only in ASCII is each one byte.
        conjoin(schema, json!({ "pattern": r"^[\x00-\x7f]*$" }));
    }
}

/// Lets a scalar with `serialize_with` be any scalar, since only that function knows which it writes.
pub(super) fn widen_rewritten(bundle: &mut Bundle, facts: &Facts) {
    let source = bundle.with_root(Value::Null);
    let holders = Holders::of(bundle);
    let composite = JsonTypeSet::from(JsonType::Object).insert(JsonType::Array);
    bundle.change(|schema| {
        if !facts.has(schema, |it| matches!(it, Fact::Rewritten))
            || !source.types(schema).intersect(composite).is_empty()
        {
            return;
        }
        let mut is_bounded = false;
        walk(schema, &mut String::new(), &mut |it, _| {
            is_bounded |= facts.has(it, |fact| matches!(fact, Fact::Bound(..) | Fact::Stated));
        });
        let is_nullable = source.types(schema).contains(JsonType::Null);
        let scalars = |names: &[&'static str]| -> Value {
            names.iter().copied().chain(is_nullable.then_some("null")).collect()
        };
        if is_decimal(schema) {
            set(schema, "type", scalars(&["string", "number"]));
        } else if !is_bounded {
            if holders.holds(schema) {
                set(schema, MARK, true);
            }
            retain(schema, is_annotation);
            set(schema, "type", scalars(&["string", "number", "boolean"]));
        }
    });
}

/// Names each default that breaks its field's bounds, since leaving the field out would run with it.
pub(super) fn broken_defaults(bundle: &Bundle) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    bundle.visit(|schema, path| {
        let Some(default) = schema.get("default").filter(|it| !it.is_null()) else { return };
        let mut own = bundle.with_root(schema.clone());
        if own.clone().accepts(default) {
            return;
        }
        // A default is written by `Serialize`, which need not give the shape that `Deserialize` takes.
        own.change(|it| {
            let bounds = KEYWORDS.iter().flat_map(|(_, all)| *all).chain(&["format"]);
            bounds.for_each(|keyword| drop(take(it, keyword)));
        });
        if own.accepts(default) {
            let problem = "the default breaks the field's own bounds, and would run if the field were \
                           left out; give it one that fits, or make the field an `Option`";
            errors.push(SchemaError::new(path, problem));
        }
    });
    errors
}
