//! The rewrites that lose nothing: JSON that was sent inside a string, and integers spelt as floats.

use std::borrow::Cow;
use std::cmp::Ordering;

use jsonschema::json::{JsonTextNode, Node};
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Number, Value};

use crate::schema::text::{Decimal, Document};

/// The JSON in the string `node` and its type, if that is one of `types`.
///
/// `"null"` stays a string, since taking it for null could clear a field.
pub(super) fn unquote(
    node: JsonTextNode<'_>,
    types: JsonTypeSet,
) -> Option<(Cow<'_, str>, JsonType)> {
    let json = node.as_string()?;
    let kind = match json.trim_ascii_start().as_bytes().first()? {
        b'{' => JsonType::Object,
        b'[' => JsonType::Array,
        b't' | b'f' => JsonType::Boolean,
        _ => JsonType::Integer,
    };
    let is_whole_value = || match kind {
        JsonType::Boolean => json == "true" || json == "false",
        JsonType::Integer => json.parse::<Number>().is_ok(),
        _ => Document::new(&json).is_ok(),
    };
    (types.contains(kind) && is_whole_value()).then_some((json, kind))
}

/// The one spelling that serde reads as an integer, if `literal` is exactly whole. One that is too
/// large for any integer type keeps its spelling.
pub(super) fn as_integer(literal: &str) -> Option<String> {
    let integer = Decimal::new(literal).filter(Decimal::is_whole)?.to_string();
    Some(if integer.contains('e') { literal.to_owned() } else { integer })
}

/// Orders an integer too wide for 64 bits against a bound, where a float would round both.
///
/// The casts saturate, so the advertised bounds of `i128` and `u128` come back as the exact ones.
pub(super) fn order_wide(integer: &str, bound: &Value) -> Option<Ordering> {
    let exact = bound.as_number()?.as_i128();
    let bound = bound.as_f64()?;
    if let Ok(integer) = integer.parse::<i128>() {
        return Some(integer.cmp(&exact.unwrap_or(bound as i128)));
    }
    match integer.parse::<u128>() {
        Ok(integer) if bound > i128::MAX as f64 => Some(integer.cmp(&(bound as u128))),
        _ if bound.abs() > u128::MAX as f64 => integer.parse::<f64>().ok()?.partial_cmp(&bound),
        _ => Some(if integer.starts_with('-') { Ordering::Less } else { Ordering::Greater }),
    }
}
