//! Refuses recursive untagged enums that serde would take exponential time to decode.
//!
//! serde tries each variant in turn, and reads keys in the order that they were sent. If two variants both go down
//! the same key to the enum itself before one of them fails, the work doubles with each level.

use std::collections::HashSet;

use serde_json::Value;

use super::bundle::Bundle;
use super::subschemas::{Step, alternatives, children, list, pairs, properties, required, walk};
use crate::schema::SchemaError;

pub(super) fn check(bundle: &Bundle) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    for (name, definition) in &bundle.definitions {
        walk(definition, &mut name.clone(), &mut |union, path| {
            let variants = list(union, "anyOf");
            let doubling = pairs(variants).find(|&(earlier, later)| {
                let mut descent = Descent { bundle, union, definition: name, seen: HashSet::new() };
                descent.meets(&variants[earlier], &variants[later])
            });
            errors.extend(doubling.map(|(earlier, later)| {
                let problem = format!(
                    "variants {} and {} of this untagged enum both hold the enum itself in the same \
                     place, so decoding doubles with each level; tag the enum, or give those fields \
                     different names",
                    earlier + 1,
                    later + 1
                );
                SchemaError::new(path, problem)
            }));
        });
    }
    errors
}

/// Two decoders going down one value.
struct Descent<'a> {
    bundle: &'a Bundle,
    union: &'a Value,
    /// The definition that holds `union`.
    definition: &'a str,
    seen: HashSet<(*const Value, *const Value)>,
}

impl<'a> Descent<'a> {
    /// Whether one comes back to the union while the other still can.
    fn meets(&mut self, left: &'a Value, right: &'a Value) -> bool {
        let recurses = |it| self.bundle.reached_from(vec![it]).contains(self.definition);
        if !(recurses(left) && recurses(right) && self.seen.insert((left, right))) {
            return false;
        }
        if std::ptr::eq(left, self.union) || std::ptr::eq(right, self.union) {
            return true;
        }
        for (one, other) in [(left, right), (right, left)] {
            let mut forms = alternatives(one).chain(self.bundle.target(one)).peekable();
            if forms.peek().is_some() {
                return forms.any(|form| self.meets(form, other));
            }
        }
        if have_different_tags(left, right) {
            return false;
        }
        let parts = |schema| children(schema).into_iter().filter(|(step, _)| !step.is_in_place());
        parts(left).any(|(our_step, ours)| {
            parts(right).any(|(their_step, theirs)| {
                let is_same_place = match (our_step, their_step) {
                    (Step::Property(ours), Step::Property(theirs)) => ours == theirs,
                    (Step::Element, Step::Element) => left["type"] == right["type"],
                    // A map takes any key, and serde reads a struct from a list too.
                    _ => true,
                };
                is_same_place && self.meets(ours, theirs)
            })
        })
    }
}

/// serde reads a tag before anything else.
fn have_different_tags(left: &Value, right: &Value) -> bool {
    properties(left).any(|(name, ours)| {
        let tags = ours.get("const").zip(right["properties"][name].get("const"));
        tags.is_some_and(|(ours, theirs)| ours != theirs) && required(left).any(|it| it == name)
    })
}
