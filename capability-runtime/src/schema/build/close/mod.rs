//! Refuses the keys that an object does not list, so that none is silently ignored.

mod outside;

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::bundle::Bundle;
use super::subschemas::{
    Step, alternatives, children, children_mut, list, properties, required, set,
};

impl Bundle {
    /// Closes what schemars wrote. An object with no properties is a struct too, since a map says that it is one.
    pub(super) fn close(&mut self) {
        let source = self.with_root(Value::Null);
        let takes_nothing = self.root.get("properties").is_some();
        close(&source, &mut self.root, takes_nothing);
        self.definitions.values_mut().for_each(|top| close(&source, top, false));
    }
}

fn close(source: &Bundle, schema: &mut Value, even_if_empty: bool) {
    let lists_properties = properties(schema).next().is_some();
    let branches = children(schema).iter().filter(|(step, _)| *step == Step::Branch).count();
    // Each branch of a lone union describes a whole value. Any other branch describes a part of one.
    let is_lone_union = branches > 0
        && branches == alternatives(schema).count()
        && !(lists_properties || schema.get("required").is_some())
        && !(schema.get("anyOf").is_some() && schema.get("oneOf").is_some());

    for (step, child) in children_mut(schema) {
        match step {
            Step::Property(_) | Step::Element => close(source, child, false),
            Step::Branch if is_lone_union => close(source, child, false),
            Step::Branch | Step::Test | Step::Probe => {}
        }
    }

    if is_lone_union || Bundle::reference(schema).is_some() {
        return;
    }
    let mut keys = Keys::default();
    keys.gather(source, schema);
    if keys.are_settled || !(keys.are_listed || has_object_type(schema) || even_if_empty) {
        return;
    }
    allow_only(schema, keys.names);
}

/// Lists each of `names` that `schema` does not, and refuses any other key.
fn allow_only(schema: &mut Value, names: impl IntoIterator<Item = impl Into<String>>) {
    let Value::Object(object) = schema else { return };
    if let Value::Object(listed) = object.entry("properties").or_insert_with(|| Map::new().into()) {
        for name in names {
            listed.entry(name).or_insert_with(|| json!({}));
        }
    }
    set(schema, "additionalProperties", false);
}

fn has_object_type(schema: &Value) -> bool {
    schema["type"] == "object" || list(schema, "type").iter().any(|kind| kind == "object")
}

/// What a schema and its branches say about an object's keys.
#[derive(Default)]
struct Keys {
    names: BTreeSet<String>,
    are_listed: bool,
    /// Whether it already says what becomes of the other keys.
    are_settled: bool,
}

impl Keys {
    fn gather(&mut self, source: &Bundle, schema: &Value) {
        self.are_listed |= properties(schema).next().is_some();
        self.are_settled |= ["additionalProperties", "unevaluatedProperties"]
            .iter()
            .any(|key| schema.get(key).is_some());
        self.names.extend(properties(schema).map(|(name, _)| name.clone()));
        self.names.extend(required(schema).map(str::to_owned));
        let branches = children(schema).into_iter().filter(|(step, _)| *step == Step::Branch);
        for branch in branches.map(|(_, branch)| branch).chain(source.target(schema)) {
            self.are_settled |= branch.get("patternProperties").is_some();
            self.gather(source, branch);
        }
    }
}
