//! The form of a schema that is the same on every run and in every build.

use serde_json::Value;

use super::bundle::{Bundle, constants};
use super::subschemas::{alternatives, take};

impl Bundle {
    /// Leaves out what a function such as `#[serde(default = "now")]` may have computed.
    pub fn stable(&self) -> Value {
        let mut stable = self.clone();
        stable.change(|schema| {
            take(schema, "examples");
            if schema
                .get("default")
                .is_some_and(|default| !(default.is_boolean() || lists(schema, default)))
            {
                take(schema, "default");
            }
        });
        let root = stable.root.take();
        let mut stable = stable.document(root);
        // Key order would otherwise depend on whether some dependency turns on `preserve_order`.
        stable.sort_all_objects();
        stable
    }
}

fn lists(schema: &Value, value: &Value) -> bool {
    constants(schema).is_some_and(|members| members.contains(value))
        || alternatives(schema).any(|branch| lists(branch, value))
}
