//! Views in the manifest. Their observations and actions are among the capabilities, so this holds the rest.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::{Changes, Class, REFUSES, WIDENS, paired, prose, show};
use super::format::Manifest;
use crate::Digest;
use crate::contract::{Surfaces, view_of};
use crate::view::{Member, MemberKind, ViewContract};
use crate::words::words;

words! {
    /// One half of what an agent can reach.
    pub enum Plane {
        /// The application's capabilities.
        Domain = "domain",
        /// Its views, with their observations, actions and references.
        View = "view",
    }
}

impl Plane {
    /// The plane of a capability's id, or of the subject of a change.
    pub fn of(id: &str) -> Self {
        if id.starts_with("view:") { Self::View } else { Self::Domain }
    }
}

/// A view, whether or not anything mounts it. Its observations and actions are the capabilities `view:ID.NAME`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ViewEntry {
    /// Its id. Each prefix is a scope token.
    pub id: String,
    /// What the model reads.
    pub description: String,
    /// Where it can be reached while it is mounted.
    pub expose: Surfaces,
    /// Whether a session may mount it several times, so that its tools take an `instance`.
    pub instances: bool,
    /// The domain capabilities that it offers, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<ReferenceEntry>,
    /// The contract hash, which a page must present to mount it.
    pub hash: Digest,
}

/// A domain capability that a view offers. It runs as itself, on the surface `contextual`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReferenceEntry {
    /// Its name in the view.
    pub name: String,
    /// The id of the capability.
    pub capability: String,
    /// The name under which models see it.
    pub tool: String,
    /// What the model reads after the capability's own description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The input keys that the screen supplies, and that a model cannot.
    pub bound: Vec<String>,
}

pub(super) fn entry(view: &ViewContract) -> ViewEntry {
    let references = view.members().iter().filter(|it| it.kind() == MemberKind::Reference);
    ViewEntry {
        id: view.id().to_owned(),
        description: view.description().to_owned(),
        expose: view.surfaces(),
        instances: view.has_instances(),
        references: references.map(reference).collect(),
        hash: view.hash(),
    }
}

fn reference(member: &Member) -> ReferenceEntry {
    let (own, offered) = (member.capability(), member.tool());
    let added = offered.terms().description.strip_prefix(&own.terms().description).map(str::trim);
    let mut bound: Vec<_> = member.bound_keys().iter().map(|&key| key.to_owned()).collect();
    bound.sort();
    ReferenceEntry {
        name: member.name().to_owned(),
        capability: own.id().to_owned(),
        tool: offered.tool_name().to_owned(),
        description: added.filter(|added| !added.is_empty()).map(str::to_owned),
        bound,
    }
}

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
