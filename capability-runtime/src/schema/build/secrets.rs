//! Where a schema's secrets are, and the schema of a result that has lost them.

use std::collections::BTreeSet;

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Value, json};

use super::bundle::{Bundle, constants};
use super::subschemas::{
    Step, alternatives, children, children_mut, list, properties, required, set, take, walk_mut,
};
use crate::schema::SchemaError;
use crate::schema::secret::MARK;

/// Whether `schema` is secret. Only `false` says no, so that `"x-secret": "yes"` leaks nothing.
pub(in crate::schema) fn is_marked(schema: &Value) -> bool {
    schema.get(MARK).is_some_and(|mark| *mark != false)
}

/// The definitions that have a secret somewhere in them.
pub(in crate::schema) struct Holders(BTreeSet<String>);

impl Holders {
    pub fn of(bundle: &Bundle) -> Self {
        let mut holders = Self(BTreeSet::new());
        loop {
            let holding =
                bundle.definitions.iter().filter(|(_, definition)| holders.holds(definition));
            let names: BTreeSet<_> = holding.map(|(name, _)| name.clone()).collect();
            if names.len() == holders.0.len() {
                return holders;
            }
            holders.0 = names;
        }
    }

    /// Whether a value of `schema` is a secret or may have one in it.
    pub fn holds(&self, schema: &Value) -> bool {
        is_marked(schema)
            || Bundle::reference(schema).is_some_and(|name| self.0.contains(name))
            || children(schema).into_iter().any(|(_, child)| self.holds(child))
    }
}

impl Bundle {
    pub fn has_secrets(&self) -> bool {
        Holders::of(self).holds(&self.root)
    }

    /// Marks each value that may be a secret, as `Option<Secret<T>>` may, and drops every default
    /// and example that could show one.
    pub(super) fn spread_marks(&mut self) {
        if !self.has_secrets() {
            return;
        }
        let holders = Holders::of(self);
        self.mark(|_, schema| alternatives(schema).any(is_marked) || is_tangled(schema, &holders));

        let mut secrets = Vec::new();
        self.visit(|schema, _| secrets.extend(is_marked(schema).then_some(schema)));
        let inside_secrets = self.reached_from(secrets);
        for (_, definition) in
            self.definitions.iter_mut().filter(|(name, _)| inside_secrets.contains(*name))
        {
            walk_mut(definition, &mut drop_values);
        }
        self.change(|schema| {
            if is_marked(schema) {
                walk_mut(schema, &mut drop_values);
            } else if holders.holds(schema) {
                drop_values(schema);
            }
        });
    }

    /// Marks what `is_secret` picks, and each reference to something marked, until nothing changes.
    fn mark(&mut self, is_secret: impl Fn(&Self, &Value) -> bool) {
        loop {
            let (before, mut changed) = (self.clone(), false);
            self.change(|schema| {
                let refers_to_secret = before.target(schema).is_some_and(is_marked);
                if !is_marked(schema) && (refers_to_secret || is_secret(&before, schema)) {
                    set(schema, MARK, true);
                    changed = true;
                }
            });
            if !changed {
                return;
            }
        }
    }

    /// Marks as a whole each value from which a secret cannot be cut cleanly. Afterwards every
    /// secret is the root or a named property, and a value's own shape says which it has.
    pub fn for_redaction(&self) -> Self {
        let holders = Holders::of(self);
        let mut widened = self.clone();
        widened.mark(|bundle, schema| {
            let branches: Vec<_> = alternatives(schema).collect();
            let is_ambiguous = |(index, left): (usize, &&Value)| {
                branches[..index].iter().any(|right| {
                    (holders.holds(left) || holders.holds(right))
                        && !bundle.are_distinct(left, right)
                })
            };
            branches.iter().enumerate().any(is_ambiguous)
                || children(schema)
                    .iter()
                    .any(|(step, part)| !matches!(step, Step::Property(_)) && is_marked(part))
        });
        widened
    }

    /// Whether a value's type, tag or keys rule out one of the two.
    fn are_distinct(&self, left: &Value, right: &Value) -> bool {
        let shared = self.types(left).intersect(self.types(right));
        if shared.is_empty() {
            return true;
        }
        for (one, other) in [(left, right), (right, left)] {
            if let Some(target) = self.target(one) {
                return self.are_distinct(target, other);
            }
            if alternatives(one).next().is_some() {
                return alternatives(one).all(|branch| self.are_distinct(branch, other));
            }
        }
        shared == JsonTypeSet::from(JsonType::Object)
            && (excludes(left, right) || excludes(right, left))
    }

    /// The schema of a redacted value. `self` comes from [`Self::for_redaction`].
    pub fn without_secrets(&self) -> Value {
        if is_marked(&self.root) {
            return json!({ "type": "null" });
        }
        let holders = Holders::of(self);
        let mut public = self.clone();
        public.tops_mut().for_each(|top| drop_secrets(top, &holders));
        public.prune();
        public.to_json()
    }

    /// The schema without its marks, which strict clients refuse as an unknown keyword.
    pub fn without_marks(&self) -> Value {
        let mut unmarked = self.clone();
        unmarked.change(|schema| drop(take(schema, MARK)));
        let root = unmarked.root.take();
        unmarked.document(root)
    }
}

/// Refuses a `Result` inside an output, since serde would write out an error that should stay private.
pub(super) fn refuse_results(bundle: &Bundle) -> Result<(), Vec<SchemaError>> {
    // An application's own enum with these variants comes with closed branches.
    let is_variant = |branch: &Value, name: &str| {
        required(branch).eq([name]) && branch.get("additionalProperties").is_none()
    };
    let problem = "a `Result` inside an output would show its error to the caller; pass the error \
                   on with `?`, or use an enum of your own";
    let mut errors = Vec::new();
    bundle.visit(|schema, path| {
        if matches!(list(schema, "oneOf"), [ok, err] if is_variant(ok, "Ok") && is_variant(err, "Err")) {
            errors.push(SchemaError::new(path, problem));
        }
    });
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Whether `schema` has a secret under a keyword that does not say which values it applies to, or
/// beside other schemas of the same values. Derived schemas have no such thing.
fn is_tangled(schema: &Value, holders: &Holders) -> bool {
    let parts = children(schema);
    let in_place = parts.iter().filter(|(step, _)| step.is_in_place()).count();
    let is_lone_union = in_place == parts.len()
        && ["anyOf", "oneOf"].iter().any(|it| list(schema, it).len() == in_place);
    let unevaluated =
        ["unevaluatedProperties", "unevaluatedItems"].into_iter().filter_map(|it| schema.get(it));
    let unclear = parts
        .iter()
        .filter(|(step, _)| *step == Step::Probe || step.is_in_place() && !is_lone_union);
    unclear.map(|(_, part)| *part).chain(unevaluated).any(|part| holders.holds(part))
}

fn drop_values(schema: &mut Value) {
    for keyword in ["default", "examples", "example"] {
        take(schema, keyword);
    }
}

/// Whether `one` requires a key that `other` refuses, or fixes to other values.
fn excludes(one: &Value, other: &Value) -> bool {
    required(one).any(|name| match other["properties"].get(name) {
        Some(theirs) => match (constants(&one["properties"][name]), constants(theirs)) {
            (Some(ours), Some(theirs)) => {
                ours.iter().all(|tag| tag.is_string() && !theirs.contains(tag))
            }
            _ => false,
        },
        None => other["additionalProperties"] == false && other.get("patternProperties").is_none(),
    })
}

fn drop_secrets(schema: &mut Value, holders: &Holders) {
    if !holders.holds(schema) {
        return;
    }
    let secret: Vec<_> =
        properties(schema).filter(|(_, it)| is_marked(it)).map(|(name, _)| name.clone()).collect();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|name, _| !secret.contains(name));
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !secret.iter().any(|secret| name == secret));
    }
    // Values that differed only in their secrets are now alike.
    for keyword in ["uniqueItems", "minProperties", "dependentRequired", "const", "enum"] {
        take(schema, keyword);
    }
    if let Some(branches) = take(schema, "oneOf") {
        set(schema, "anyOf", branches);
    }
    children_mut(schema).into_iter().for_each(|(_, child)| drop_secrets(child, holders));
}
