//! One spelling for each JSON value.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{JsonTextNode, Node};

use super::document::{Document, elements, members};
use super::number::Decimal;

/// Rewrites JSON with sorted keys, no spaces and exact numbers, so that equal values give equal text.
///
/// Text that is not JSON comes back as it is.
///
/// ```
/// use capability_runtime::schema::canonical;
///
/// assert_eq!(canonical(r#"{ "b": 5.0, "a": 9007199254740993 }"#), r#"{"a":9007199254740993,"b":5}"#);
/// ```
pub fn canonical(text: &str) -> String {
    let Ok(document) = Document::new(text) else { return text.to_owned() };
    let mut out = String::with_capacity(text.len());
    write(&document, document.root(), &mut out);
    out
}

fn write(document: &Document<'_>, node: JsonTextNode<'_>, out: &mut String) {
    match node.json_type() {
        JsonType::Object => {
            let mut members: Vec<_> = members(node).collect();
            members.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
            out.push('{');
            for (index, (key, value)) in members.into_iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write_string(key, out);
                out.push(':');
                write(document, value, out);
            }
            out.push('}');
        }
        JsonType::Array => {
            out.push('[');
            for (index, element) in elements(node).enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write(document, element, out);
            }
            out.push(']');
        }
        JsonType::String => write_string(node.as_string().unwrap_or_default(), out),
        JsonType::Number | JsonType::Integer => write_number(document.source(node), out),
        JsonType::Boolean | JsonType::Null => out.push_str(document.source(node)),
    }
}

fn write_string(string: Cow<'_, str>, out: &mut String) {
    match string {
        // It was written without escapes, so it needs none.
        Cow::Borrowed(plain) => out.extend(["\"", plain, "\""]),
        Cow::Owned(escaped) => out.push_str(&serde_json::Value::String(escaped).to_string()),
    }
}

fn write_number(literal: &str, out: &mut String) {
    let is_canonical = literal.len() < 20 && literal.bytes().all(|byte| byte.is_ascii_digit());
    match (!is_canonical).then(|| Decimal::new(literal)).flatten() {
        Some(decimal) => out.push_str(&decimal.to_string()),
        None => out.push_str(literal),
    }
}
