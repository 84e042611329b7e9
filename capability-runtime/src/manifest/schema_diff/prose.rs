//! Descriptions, defaults and secret marks, compared at each field that both schemas have.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::ptr;

use serde_json::Value;

use super::document::{Budget, Document, GaveUp};
use super::keyword::{Role, SECRET, role};
use super::number::spell;

/// A keyword at a field, and what it said before and after.
pub(super) struct Rewording {
    pub(super) path: String,
    pub(super) keyword: String,
    pub(super) old: Vec<String>,
    pub(super) new: Vec<String>,
}

/// Adds each rewording to `found`. A definition that several fields share is reported at the nearest.
pub(super) fn compare(
    old: Document<'_>,
    new: Document<'_>,
    found: &mut Vec<Rewording>,
) -> Result<(), GaveUp> {
    let budget = Budget::for_pair(old, new);
    let mut seen = HashSet::new();
    let mut pending = VecDeque::from([(String::new(), vec![old.root], vec![new.root])]);
    while let Some((path, before, after)) = pending.pop_front() {
        let addresses = |schemas: &[&Value]| {
            schemas.iter().map(|schema| ptr::from_ref(*schema)).collect::<Vec<_>>()
        };
        if !seen.insert((addresses(&before), addresses(&after))) {
            continue;
        }
        budget.spend(path.len() / 16)?;
        let (before, mut after) =
            (Field::read(old, before, &budget)?, Field::read(new, after, &budget)?);
        for keyword in before.prose.keys().chain(after.prose.keys()).collect::<BTreeSet<_>>() {
            let none = BTreeSet::new();
            let (was, is) = (
                before.prose.get(keyword).unwrap_or(&none),
                after.prose.get(keyword).unwrap_or(&none),
            );
            if was != is {
                let (old, new) =
                    (was.difference(is).cloned().collect(), is.difference(was).cloned().collect());
                found.push(Rewording { path: path.clone(), keyword: (*keyword).into(), old, new });
            }
        }
        for (step, schemas) in before.inner {
            pending.extend(
                after.inner.remove(&step).map(|others| (format!("{path}{step}"), schemas, others)),
            );
        }
    }
    Ok(())
}

/// What all the schemas that speak about one field say, through every reference and branch.
#[derive(Default)]
struct Field<'a> {
    prose: BTreeMap<&'a str, BTreeSet<String>>,
    inner: BTreeMap<String, Vec<&'a Value>>,
}

impl<'a> Field<'a> {
    fn read(
        document: Document<'a>,
        mut pending: Vec<&'a Value>,
        budget: &Budget,
    ) -> Result<Self, GaveUp> {
        let (mut field, mut seen) = (Self::default(), HashSet::new());
        while let Some(schema) = pending.pop() {
            budget.spend(1)?;
            let members = schema.as_object().filter(|_| seen.insert(ptr::from_ref(schema)));
            for (keyword, value) in members.into_iter().flatten() {
                let named = value.as_object().into_iter().flatten();
                let listed = value.as_array().into_iter().flatten();
                let mut descend =
                    |step: String, schema| field.inner.entry(step).or_default().push(schema);
                match keyword.as_str() {
                    "$ref" => pending.extend(document.resolve(value)),
                    "allOf" | "anyOf" | "oneOf" => pending.extend(listed),
                    "not" | "if" | "then" | "else" => pending.push(value),
                    "dependentSchemas" | "dependencies" => {
                        pending.extend(named.map(|(_, schema)| schema))
                    }
                    "properties" => {
                        named.for_each(|(name, schema)| descend(format!(".{name}"), schema))
                    }
                    "patternProperties" => {
                        named.for_each(|(_, schema)| descend(".*".into(), schema))
                    }
                    "additionalProperties" | "unevaluatedProperties" | "propertyNames" => {
                        descend(".*".into(), value)
                    }
                    "prefixItems" | "items" if value.is_array() => {
                        listed
                            .enumerate()
                            .for_each(|(index, schema)| descend(format!("[{index}]"), schema));
                    }
                    "items" | "additionalItems" | "unevaluatedItems" | "contains" => {
                        descend("[]".into(), value)
                    }
                    _ if role(keyword, value) == Role::Prose
                        || keyword == SECRET && value == true =>
                    {
                        field.prose.entry(keyword).or_default().insert(spell(value));
                    }
                    _ => {}
                }
            }
        }
        Ok(field)
    }
}
