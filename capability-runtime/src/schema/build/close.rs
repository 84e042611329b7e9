//! Refuses the keys that an object does not list, so that none is silently ignored.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::bundle::Bundle;
use super::subschemas::{
    Step, alternatives, children, children_mut, list, properties, required, set,
};

/// Who wrote a schema, which decides what an object with no listed properties means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// It is a struct with no fields. A map says so with `additionalProperties`.
    Derived,
    /// It is free-form, unless it is an input with `properties: {}`.
    Outside,
}

impl Bundle {
    pub(super) fn close(&mut self, origin: Origin) {
        let source = Self { root: Value::Null, definitions: self.definitions.clone() };
        let takes_nothing = self.root.get("properties").is_some();
        close(&source, &mut self.root, origin, takes_nothing);
        self.definitions.values_mut().for_each(|top| close(&source, top, origin, false));
    }
}

fn close(source: &Bundle, schema: &mut Value, origin: Origin, even_if_empty: bool) {
    let lists_properties = properties(schema).next().is_some();
    let branches = children(schema).iter().filter(|(step, _)| *step == Step::Branch).count();
    // Each branch of a lone union describes a whole value. Any other branch describes a part of one.
    let is_lone_union = branches > 0
        && branches == alternatives(schema).count()
        && !(lists_properties || schema.get("required").is_some())
        && !(schema.get("anyOf").is_some() && schema.get("oneOf").is_some());

    for (step, child) in children_mut(schema) {
        match step {
            Step::Property(_) | Step::Element => close(source, child, origin, false),
            Step::Branch if is_lone_union => close(source, child, origin, false),
            Step::Branch | Step::Test | Step::Probe => {}
        }
    }

    if is_lone_union || Bundle::reference(schema).is_some() {
        return;
    }
    let mut keys = Keys::default();
    keys.gather(source, schema);
    let is_struct = origin == Origin::Derived && has_object_type(schema);
    if keys.are_settled || !(keys.are_listed || is_struct || even_if_empty) {
        return;
    }
    let Value::Object(object) = schema else { return };
    if let Value::Object(listed) = object.entry("properties").or_insert_with(|| Map::new().into()) {
        for name in keys.names {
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
