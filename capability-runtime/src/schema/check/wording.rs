//! What a caller is told: the fault, and what would be accepted.

use std::fmt;

use jsonschema::JsonType;
use jsonschema::json::{JsonTextNode, Node};
use serde_json::Value;

use super::exact;
use super::shape::{Shape, Shapes, Union};
use crate::Issue;
use crate::schema::ParseError;
use crate::schema::decimal::Fault;
use crate::text::clip;

const LONGEST_MESSAGE: usize = 400;
const LONGEST_QUOTE: usize = 48;
const MOST_LISTED: usize = 20;

pub(super) const NULL_REMOVED: &str = "null is not allowed here, so the property was left out";
pub(super) const TOO_TANGLED: &str = "too many parts of the schema apply here; nest less deeply";
pub(super) const MORE_REPAIRS: &str = "further repairs are not listed";
pub(super) const SECRET_BREAKS_RULE: &str =
    "the value breaks a rule, whose message would show a secret";
pub(super) const SEVERAL_VARIANTS: &str =
    "the value matches several forms, and must match exactly one";

/// The value that an issue is about. It shows as itself only if it is short and no secret.
pub(super) struct Subject<'d> {
    pub node: JsonTextNode<'d>,
    /// Its text, unless it may be secret.
    pub source: Option<&'d str>,
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.node.json_type(), self.source) {
            (kind @ (JsonType::Object | JsonType::Array), _) => write!(f, "the {kind}"),
            (_, Some(source)) if source.len() <= LONGEST_QUOTE => f.write_str(source),
            (JsonType::Null, _) => f.write_str("null"),
            (kind, _) => write!(f, "the {kind}"),
        }
    }
}

pub(super) fn cap(message: String) -> String {
    if message.len() <= LONGEST_MESSAGE {
        message
    } else {
        clip(&message, LONGEST_MESSAGE).into_owned()
    }
}

pub(super) fn unexplained() -> Vec<Issue> {
    vec![Issue { path: String::new(), message: "the value does not match the schema".to_owned() }]
}

pub(super) fn too_costly() -> Vec<Issue> {
    let message = "checking the value against the schema's patterns takes too long; use less text";
    vec![Issue { path: String::new(), message: message.to_owned() }]
}

pub(super) fn unreadable(error: &ParseError) -> Vec<Issue> {
    vec![Issue {
        path: String::new(),
        message: format!("JSON inside a string cannot be used: {error}"),
    }]
}

pub(super) fn unquoted(kind: JsonType) -> String {
    let kind = if kind == JsonType::Integer { JsonType::Number } else { kind };
    ["the string was read as the ", kind.as_str(), " that it holds"].concat()
}

pub(super) fn wrong_type(subject: &Subject<'_>, shapes: &Shapes, shape: &Shape) -> String {
    if shape.types.is_empty() {
        return "no value is allowed here".to_owned();
    }
    format!("{subject} is not {}", expected(shapes, shape))
}

pub(super) fn no_variant(subject: &Subject<'_>, shapes: &Shapes, union: &Union) -> String {
    let forms = union.branches.iter().map(|(branch, _)| expected(shapes, branch));
    format!("{subject} is none of: {}", listed(forms, "; "))
}

pub(super) fn missing_key(name: &str, shapes: &Shapes, object: &Shape) -> String {
    match object.properties.get(name) {
        Some(field) => format!("`{name}` is required: {}", expected(shapes, field)),
        None => format!("`{name}` is required"),
    }
}

/// `key` is `None` inside a secret.
pub(super) fn unknown_key(key: Option<&str>, object: &Shape) -> String {
    let subject =
        key.map_or_else(|| "a key".to_owned(), |key| format!("`{}`", clip(key, LONGEST_QUOTE)));
    let known = || object.properties.keys().map(String::as_str);
    if let Some(meant) = key.and_then(|key| closest(key, known())) {
        return format!("{subject} is not a property; did you mean `{meant}`?");
    }
    let allowed = known().map(|name| format!("`{name}`"));
    match listed(allowed.chain(object.patterns().map(|it| format!("keys matching `{it}`"))), ", ") {
        allowed if allowed.is_empty() => format!("{subject} is not a property; send none"),
        allowed => format!("{subject} is not a property; the properties are {allowed}"),
    }
}

pub(super) fn broken_rule(subject: &Subject<'_>, keyword: &str, limit: &Value) -> String {
    let text = limit.as_str().unwrap_or_default();
    match keyword {
        "minimum" => format!("{subject} is less than the minimum, {limit}"),
        "maximum" => format!("{subject} is more than the maximum, {limit}"),
        "exclusiveMinimum" => format!("{subject} is not more than {limit}"),
        "exclusiveMaximum" => format!("{subject} is not less than {limit}"),
        "multipleOf" => format!("{subject} is not a multiple of {limit}"),
        "minLength" => format!("{subject} is shorter than the minimum length, {limit}"),
        "maxLength" => format!("{subject} is longer than the maximum length, {limit}"),
        "minItems" => format!("{subject} has fewer items than the minimum, {limit}"),
        "maxItems" => format!("{subject} has more items than the maximum, {limit}"),
        "minProperties" => format!("{subject} has fewer properties than the minimum, {limit}"),
        "maxProperties" => format!("{subject} has more properties than the maximum, {limit}"),
        "uniqueItems" => format!("{subject} repeats an item; send each once"),
        exact::DISTINCT => format!("{subject} has one value in two spellings; send each once"),
        "propertyNames" => format!("{subject} has a key that does not satisfy {limit}"),
        "pattern" => format!("{subject} does not match the pattern `{text}`"),
        "format" => format!("{subject} is not a valid {text}{}", example(text)),
        "const" => format!("{subject} is not {limit}"),
        "enum" => {
            let members = limit.as_array().into_iter().flatten().map(Value::to_string);
            format!("{subject} is not one of {}", listed(members, ", "))
        }
        "not" if limit.get("const").is_some() => format!("{subject} is not allowed"),
        _ => format!("{subject} does not satisfy the schema's `{keyword}`: {limit}"),
    }
}

pub(super) fn bad_amount(subject: &Subject<'_>, fault: &Fault, terms: &Value) -> String {
    match fault {
        Fault::Bound(keyword) => broken_rule(subject, keyword, &terms[keyword]),
        Fault::NotANumber => format!("{subject} is not a decimal number, such as \"12.50\""),
        Fault::TooManyDigits => format!("{subject} would be rounded; send at most 28 digits"),
        Fault::MustBeText => format!("{subject} would be rounded; send at most 15 digits"),
    }
}

fn example(format: &str) -> &'static str {
    match format {
        "date" => ", such as \"2027-01-31\"",
        "date-time" => ", such as \"2027-01-31T09:30:00Z\"",
        "time" => ", such as \"09:30:00Z\"",
        "duration" => ", such as \"PT30M\"",
        _ => "",
    }
}

/// A phrase for what `shape` accepts.
fn expected(shapes: &Shapes, shape: &Shape) -> String {
    if let Some(names) = &shape.names {
        return listed(names.iter().map(|name| format!("{name:?}")), " or ");
    }
    if let Some(union) = shape.unions.first() {
        return listed(union.branches.iter().map(|(branch, _)| expected(shapes, branch)), " or ");
    }
    if let Some(part) = shapes.parts(shape).next().filter(|_| shape.required.is_empty()) {
        return expected(shapes, part);
    }
    if shape.types == jsonschema::JsonTypeSet::all() {
        return "any value".to_owned();
    }
    let phrase = |kind| match kind {
        JsonType::Integer if shape.types.contains(JsonType::Number) => None,
        JsonType::Null => None,
        JsonType::Object => Some(expected_object(shape)),
        JsonType::Array | JsonType::Integer => Some(format!("an {kind}")),
        kind => Some(format!("a {kind}")),
    };
    let null = shape.types.contains(JsonType::Null).then(|| "null".to_owned());
    listed(shape.types.iter().filter_map(phrase).chain(null), " or ")
}

fn expected_object(shape: &Shape) -> String {
    let mut tags = shape.properties.iter().filter_map(|(name, field)| Some((name, field.tag()?)));
    match tags.next() {
        Some((name, tag)) => format!("an object whose `{name}` is {tag:?}"),
        None if shape.required.is_empty() => "an object".to_owned(),
        None => format!(
            "an object with {}",
            listed(shape.required.iter().map(|name| format!("`{name}`")), ", ")
        ),
    }
}

fn listed(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut shown: Vec<_> = items.by_ref().take(MOST_LISTED).collect();
    shown.extend(items.next().map(|_| "…".to_owned()));
    shown.join(separator)
}

/// Whether two names differ only as serde's `rename_all` makes them.
pub(super) fn same_letters(left: &str, right: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|byte| !matches!(byte, b'_' | b'-' | b' '))
            .map(|byte| byte.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}

/// The name that `key` is most likely another spelling of.
fn closest<'a>(key: &str, mut names: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    if key.len() > LONGEST_QUOTE {
        return None;
    }
    let scored = names.clone().map(|name| (strsim::jaro_winkler(key, name), name));
    names.find(|name| same_letters(name, key)).or_else(|| {
        let best = scored.max_by(|(left, _), (right, _)| left.total_cmp(right));
        best.filter(|(score, _)| *score > 0.85).map(|(_, name)| name)
    })
}
