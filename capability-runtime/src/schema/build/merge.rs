//! Writes flattened fields and enum tags into each variant, so that each can be closed alone.
//!
//! The alternative, `unevaluatedProperties`, takes exponential time on recursive enums.

use std::cmp::Ordering;

use serde_json::{Map, Value, json};

use super::bundle::{Bundle, bound_order};
use super::inline::{Budget, DEEPEST_PASS, too_deep};
use super::subschemas::{children_mut, is_annotation, set, take};
use crate::schema::SchemaError;
use crate::schema::secret::MARK;

const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

impl Bundle {
    /// Afterwards a union has only annotations and a `type` beside it.
    pub(super) fn merge(&mut self) -> Result<(), SchemaError> {
        let source = self.with_root(Value::Null);
        let mut merger = Merger { source, budget: Budget::default() };
        self.tops_mut().try_for_each(|top| merger.merge(top, 0))
    }
}

struct Merger {
    source: Bundle,
    budget: Budget,
}

impl Merger {
    fn merge(&mut self, schema: &mut Value, depth: usize) -> Result<(), SchemaError> {
        if depth > DEEPEST_PASS {
            return Err(too_deep());
        }
        if is_composite(schema) {
            let (mut merged, mut unions) = (json!({}), Vec::new());
            self.gather(schema.take(), &mut merged, &mut unions)?;
            *schema = if unions.is_empty() { merged } else { self.distribute(merged, unions)? };
        }
        children_mut(schema).into_iter().try_for_each(|(_, child)| self.merge(child, depth + 1))
    }

    /// Adds `part`, and all that it is made of, to `merged` and `unions`.
    fn gather(
        &mut self,
        mut part: Value,
        merged: &mut Value,
        unions: &mut Vec<(&'static str, Value)>,
    ) -> Result<(), SchemaError> {
        let target =
            self.source.target(&part).map(|target| self.budget.copy(target)).transpose()?;
        take(&mut part, "$ref");
        let parts = take(&mut part, "allOf");
        // Bounds on the items of a named list join those items, and do not become a second list.
        if let (Some(ours), Some(_)) = (merged.get_mut("items"), part.get("items")) {
            *ours = json!({ "allOf": [ours.take(), take(&mut part, "items")] });
        }
        unions
            .extend(UNIONS.into_iter().filter_map(|union| Some((union, take(&mut part, union)?))));
        // A part cannot know its siblings' fields. The whole is closed later.
        for keyword in ["additionalProperties", "unevaluatedProperties"] {
            if let Some(rest) = take(&mut part, keyword).filter(|rest| *rest != false) {
                set(&mut part, "additionalProperties", rest);
            }
        }
        conjoin(merged, part);
        let mut parts = into_list(parts).into_iter().chain(target);
        parts.try_for_each(|part| self.gather(part, merged, unions))
    }

    /// Makes `shared`, and every union but the first, a part of each branch of the first.
    fn distribute(
        &mut self,
        shared: Value,
        mut unions: Vec<(&'static str, Value)>,
    ) -> Result<Value, SchemaError> {
        let Value::Object(shared) = shared else { return Ok(shared) };
        let (mut outer, shared): (Map<_, _>, Map<_, _>) =
            shared.into_iter().partition(|(keyword, _)| is_annotation(keyword));
        let kind = shared.get("type").cloned();
        let (union, branches) = unions.remove(0);
        let others = unions.into_iter().map(|(union, branches)| json!({ union: branches }));
        let shared = Value::from_iter(std::iter::once(Value::Object(shared)).chain(others));

        let mut branches = into_list(Some(branches));
        for branch in &mut branches {
            if branch["type"] == "null" && kind.is_none() {
                continue;
            }
            if kind.as_ref().is_some_and(|kind| kind == "object") {
                flatten_unit_variant(branch);
            }
            let mut parts = into_list(Some(self.budget.copy(&shared)?));
            parts.insert(1, branch.take());
            *branch = json!({ "allOf": parts });
        }
        outer.extend(kind.map(|kind| ("type".to_owned(), kind)));
        outer.insert(union.to_owned(), branches.into());
        Ok(Value::Object(outer))
    }
}

fn is_composite(schema: &Value) -> bool {
    let keywords = schema.as_object().into_iter().flat_map(Map::keys);
    let (mut constraints, mut has_union) = (0, false);
    for keyword in keywords.filter(|keyword| !is_annotation(keyword)) {
        if keyword == "allOf" || keyword == "unevaluatedProperties" {
            return true;
        }
        has_union |= UNIONS.contains(&keyword.as_str());
        constraints += 1;
    }
    has_union && constraints > 1
}

/// serde writes a flattened unit variant as `"Name": null`. schemars does so only if it has no doc comment.
fn flatten_unit_variant(branch: &mut Value) {
    if branch["type"] == "string"
        && let Some(Value::String(name)) = take(branch, "const")
    {
        set(branch, "type", "object");
        set(branch, "properties", json!({ &name: { "type": "null" } }));
        set(branch, "required", vec![name]);
    }
}

fn into_list(value: Option<Value>) -> Vec<Value> {
    match value {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}

/// Adds the keywords of `other` to `schema`, and loses no constraint of either.
pub(super) fn conjoin(schema: &mut Value, other: Value) {
    let Value::Object(ours) = schema else { return };
    let theirs = match other {
        Value::Object(theirs) if ours.is_empty() => return *ours = theirs,
        Value::Object(theirs) => theirs,
        Value::Bool(false) => return set(schema, "not", json!({})),
        _ => return,
    };
    let mut conflicts = Map::new();
    for (keyword, new) in theirs {
        match ours.get_mut(&keyword) {
            Some(old) => conflicts.extend(combine(&keyword, old, new).map(|new| (keyword, new))),
            None => drop(ours.insert(keyword, new)),
        }
    }
    if !conflicts.is_empty()
        && let Value::Array(parts) = ours.entry("allOf").or_insert_with(|| json!([]))
    {
        let conflicts = Value::Object(conflicts);
        parts.extend((!parts.contains(&conflicts)).then_some(conflicts));
    }
}

/// Combines two values of one keyword into `old`, or hands `new` back if no one value says both.
fn combine(keyword: &str, old: &mut Value, new: Value) -> Option<Value> {
    match (keyword, old, new) {
        (_, old, new) if *old == new => {}
        ("description", Value::String(old), Value::String(new)) => old.extend(["\n\n", &new]),
        (MARK, old, _) => *old = true.into(),
        (keyword, ..) if is_annotation(keyword) => {}
        ("required" | "allOf", Value::Array(old), Value::Array(mut new)) => {
            new.retain(|item| !old.contains(item));
            old.append(&mut new);
        }
        ("properties" | "patternProperties", Value::Object(old), Value::Object(new)) => {
            for (name, new) in new {
                let both = old.get_mut(&name).map(|old| json!({ "allOf": [old.take(), new] }));
                old.insert(name, both.unwrap_or(new));
            }
        }
        ("minimum" | "minLength" | "minItems" | "minProperties", old, new) => {
            tighten(old, new, Ordering::Greater);
        }
        ("maximum" | "maxLength" | "maxItems" | "maxProperties", old, new) => {
            tighten(old, new, Ordering::Less);
        }
        (_, _, new) => return Some(new),
    }
    None
}

/// Replaces `bound` with `other` if that lies further in the direction `tighter`.
pub(super) fn tighten(bound: &mut Value, other: Value, tighter: Ordering) {
    if bound_order(&other, bound) == Some(tighter) {
        *bound = other;
    }
}
