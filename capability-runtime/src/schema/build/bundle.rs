//! A schema together with the definitions that could not be inlined.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Number, Value};

use super::merge::conjoin;
use super::subschemas::{list, set, take, walk, walk_mut};

/// How every reference in a bundle starts.
pub(super) const DEFINITIONS: &str = "#/$defs/";

/// A schema whose only references are to its own `definitions`.
#[derive(Debug, Clone)]
pub(in crate::schema) struct Bundle {
    pub root: Value,
    pub definitions: BTreeMap<String, Value>,
}

impl Bundle {
    /// `schema`, a part of this bundle, as a document of its own.
    pub fn document(&self, mut schema: Value) -> Value {
        if !self.definitions.is_empty() {
            set(&mut schema, "$defs", Value::from_iter(self.definitions.clone()));
        }
        schema
    }

    /// Another schema that may refer to the same definitions.
    pub fn with_root(&self, root: Value) -> Self {
        Self { root, definitions: self.definitions.clone() }
    }

    /// The whole bundle as one document.
    pub fn to_json(&self) -> Value {
        self.document(self.root.clone())
    }

    /// The name of the definition that `schema` refers to.
    pub fn reference(schema: &Value) -> Option<&str> {
        schema.get("$ref")?.as_str()?.strip_prefix(DEFINITIONS)
    }

    pub(super) fn target(&self, schema: &Value) -> Option<&Value> {
        self.definitions.get(Self::reference(schema)?)
    }

    /// The types of value that `schema` may accept. `Number` comes with `Integer`.
    pub fn types(&self, schema: &Value) -> JsonTypeSet {
        let mut types = match schema.get("type") {
            Some(Value::Array(names)) => type_set(names.iter().filter_map(named_type)),
            Some(name) => type_set(named_type(name)),
            None if *schema == false => JsonTypeSet::empty(),
            None => constants(schema)
                .map_or(JsonTypeSet::all(), |all| type_set(all.iter().map(type_of))),
        };
        for part in list(schema, "allOf").iter().chain(self.target(schema)) {
            types = types.intersect(self.types(part));
        }
        for union in ["anyOf", "oneOf"] {
            let any = list(schema, union)
                .iter()
                .map(|branch| self.types(branch))
                .reduce(JsonTypeSet::union);
            types = any.map_or(types, |any| types.intersect(any));
        }
        types
    }

    /// Writes out a root that is a reference, since clients look for `type` and `properties` there.
    pub(super) fn unfold_root(&mut self) {
        while let Some(target) = self.target(&self.root).cloned() {
            take(&mut self.root, "$ref");
            conjoin(&mut self.root, target);
        }
    }

    /// Visits every schema with its path, which starts with a name inside a definition.
    pub fn visit<'a>(&'a self, mut visit: impl FnMut(&'a Value, &str)) {
        walk(&self.root, &mut String::new(), &mut visit);
        for (name, definition) in &self.definitions {
            walk(definition, &mut name.clone(), &mut visit);
        }
    }

    /// Changes every schema, children first.
    pub fn change(&mut self, mut change: impl FnMut(&mut Value)) {
        self.tops_mut().for_each(|top| walk_mut(top, &mut change));
    }

    /// The root and each definition.
    pub(super) fn tops_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        std::iter::once(&mut self.root).chain(self.definitions.values_mut())
    }

    /// Whether any schema has `keyword`.
    pub fn uses(&self, keyword: &str) -> bool {
        let mut found = false;
        self.visit(|schema, _| found |= schema.get(keyword).is_some());
        found
    }

    /// The definitions that `schemas` lead to.
    pub(super) fn reached_from<'a>(&'a self, mut schemas: Vec<&'a Value>) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        while let Some(next) = schemas.pop() {
            walk(next, &mut String::new(), &mut |schema, _| {
                if Self::reference(schema).is_some_and(|name| names.insert(name.to_owned())) {
                    schemas.extend(self.target(schema));
                }
            });
        }
        names
    }

    /// Drops the definitions that nothing refers to any more.
    pub(super) fn prune(&mut self) {
        if !self.definitions.is_empty() {
            let used = self.reached_from(vec![&self.root]);
            self.definitions.retain(|name, _| used.contains(name));
        }
    }
}

/// The values that `const` or `enum` allows.
pub(in crate::schema) fn constants(schema: &Value) -> Option<&[Value]> {
    let single = schema.get("const").map(std::slice::from_ref);
    single.or_else(|| Some(schema.get("enum")?.as_array()?.as_slice()))
}

/// Orders two bounds, exactly if both are integers.
pub(super) fn bound_order(left: &Value, right: &Value) -> Option<Ordering> {
    let integer = |bound: &Value| bound.as_number().and_then(Number::as_i128);
    match (integer(left), integer(right)) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

fn named_type(name: &Value) -> Option<JsonType> {
    name.as_str()?.parse().ok()
}

fn type_of(value: &Value) -> JsonType {
    if value.is_i64() || value.is_u64() { JsonType::Integer } else { JsonType::from(value) }
}

fn type_set(types: impl IntoIterator<Item = JsonType>) -> JsonTypeSet {
    let set = types.into_iter().fold(JsonTypeSet::empty(), JsonTypeSet::insert);
    if set.contains(JsonType::Number) { set.insert(JsonType::Integer) } else { set }
}
