//! One order for keys, whether or not serde_json's `preserve_order` is on.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::keywords::constants;

/// Writes keys sorted, but a variant's tag ahead of its fields: a strict model writes properties in
/// the schema's order, and would otherwise have to pick a variant by its first field.
pub(in crate::llm) struct Ordered<'a> {
    value: &'a Value,
    are_properties: bool,
}

impl<'a> Ordered<'a> {
    pub fn new(value: &'a Value) -> Self {
        Self { value, are_properties: false }
    }
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by_key(|&(key, value)| (!(self.are_properties && is_tag(value)), key));
                serializer.collect_map(members.into_iter().map(|(key, value)| {
                    (
                        key,
                        Self { value, are_properties: !self.are_properties && key == "properties" },
                    )
                }))
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self::new)),
            scalar => scalar.serialize(serializer),
        }
    }
}

fn is_tag(schema: &Value) -> bool {
    constants(schema).is_some_and(|values| values.len() == 1)
}
