//! The top-level fields of a JSON object, as text, without building a `Value`.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// Each field's JSON. Empty if `object` is not an object.
pub(crate) fn all(object: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(object).unwrap_or_default()
}

/// One field's JSON.
pub(crate) fn get<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    all(object).remove(name).map(RawValue::get)
}
