//! Classifies the differences between two manifests' views.

use super::change::{Changes, Class, REFUSES, WIDENS, paired, prose, show};
use super::format::Manifest;
use super::views::{ReferenceEntry, ViewEntry};
use crate::contract::view_of;

/// Classifies the changes to views, each under the subject `view:ID`.
pub(super) fn diff(changes: &mut Changes, before: &Manifest, after: &Manifest) {
    if before.views == after.views {
        return;
    }
    let changed: Vec<_> = paired(&before.capabilities, &after.capabilities, |it| it.id.as_str())
        .into_iter()
        .filter(|(_, old, new)| old.map(|it| it.hash) != new.map(|it| it.hash))
        .map(|(id, ..)| id)
        .collect();
    let changed_views: std::collections::HashSet<_> =
        changed.iter().filter_map(|id| view_of(id)).collect();
    for (id, old, new) in paired(&before.views, &after.views, |view| view.id.as_str()) {
        changes.about(&format!("view:{id}"), |changes| match (old, new) {
            (Some(old), Some(new)) => {
                let is_changed =
                    |it: &ReferenceEntry| changed.binary_search(&&*it.capability).is_ok();
                view(
                    changes,
                    old,
                    new,
                    changed_views.contains(id) || new.references.iter().any(is_changed),
                );
            }
            (None, Some(view)) => presence(changes, view, "added", WIDENS),
            (Some(view), None) => presence(changes, view, "removed", REFUSES),
            (None, None) => {}
        });
    }
}

fn presence(changes: &mut Changes, view: &ViewEntry, what: &str, (class, breaking): (Class, bool)) {
    if view.expose.is_empty() {
        return changes.push(
            "view",
            Class::Neutral,
            false,
            format_args!("{what}, exposed nowhere"),
        );
    }
    changes.push("view", class, breaking, format_args!("{what}, on {}", show(&view.expose)));
    for reference in &view.references {
        reference_presence(changes, reference, what, (class, breaking));
    }
}

fn reference_presence(
    changes: &mut Changes,
    it: &ReferenceEntry,
    what: &str,
    (class, breaking): (Class, bool),
) {
    let message = format!("{what}: {}, with {} bound", it.capability, show(&it.bound));
    changes.push(format!("references.{}", it.name), class, breaking, message);
}

/// `explained` says that a capability of the view has changed, which is reported under its own id.
fn view(changes: &mut Changes, old: &ViewEntry, new: &ViewEntry, explained: bool) {
    // No `..`: a new field does not compile until it is classified.
    let ViewEntry { id: _, description, expose, instances, references, hash } = old;
    let recorded = changes.len();
    changes.field("description", description, &new.description, prose);
    for surface in expose.symmetric_difference(&new.expose) {
        let (what, (class, breaking)) =
            if expose.contains(surface) { ("no longer", REFUSES) } else { ("now", WIDENS) };
        let message = format!("{what} exposed on {surface}");
        changes.push(format!("expose.{surface}"), class, breaking, message);
    }
    // Either way its tools take other arguments.
    changes.field("instances", instances, &new.instances, |_, &has_instances| {
        (if has_instances { Class::Widening } else { Class::Narrowing }, true)
    });
    for (_, old, new) in paired(references, &new.references, |it| it.name.as_str()) {
        match (old, new) {
            (Some(old), Some(new)) => compare_references(changes, old, new),
            (None, Some(it)) => reference_presence(changes, it, "added", WIDENS),
            (Some(it), None) => reference_presence(changes, it, "removed", REFUSES),
            (None, None) => {}
        }
    }
    if changes.len() == recorded && !explained {
        changes.field("hash", hash, &new.hash, prose);
    }
}

fn compare_references(changes: &mut Changes, old: &ReferenceEntry, new: &ReferenceEntry) {
    let ReferenceEntry { name, capability, tool, description, bound } = old;
    let path = |field: &str| format!("references.{name}.{field}");
    changes.field(&path("capability"), capability, &new.capability, |_, _| (Class::Widening, true));
    changes.field(&path("tool"), tool, &new.tool, |_, _| (Class::Neutral, true));
    changes.field(&path("description"), description, &new.description, prose);
    for key in bound.iter().filter(|key| !new.bound.contains(key)) {
        let message = "no longer bound, so the model chooses its value";
        changes.push(path(&format!("bound.{key}")), Class::Widening, true, message);
    }
    for key in new.bound.iter().filter(|key| !bound.contains(key)) {
        let message = "now bound to what is on screen";
        changes.push(path(&format!("bound.{key}")), Class::Narrowing, true, message);
    }
}
