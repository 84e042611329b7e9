//! Views, checked and joined to the catalogue.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::declaration::{DeclaredReference, ViewDeclaration};
use super::offer;
use crate::approval::Approval;
use crate::catalogue::{BuildError, Catalogue, Entry};
use crate::contract::Surfaces;
use crate::schema::InputSchema;
use crate::words::words;
use crate::{Contract, Digest, Surface};

words! {
    /// What a method of a view is.
    #[non_exhaustive]
    pub enum MemberKind {
        /// It reads what the view shows.
        Observation = "observation",
        /// It changes what the view shows, or leaves it.
        Action = "action",
        /// It offers a domain capability, with some keys bound to what the view shows.
        Reference = "reference",
    }
}

/// Everything that one view declares.
pub struct ViewContract {
    pub(super) declaration: &'static ViewDeclaration,
    pub(super) members: Vec<Member>,
    hash: Digest,
}

/// An observation, action or reference.
pub struct Member {
    pub(super) name: &'static str,
    /// What runs: the member's own entry, or the referenced capability's.
    pub(super) entry: Arc<Entry>,
    pub(super) tool: Contract,
    pub(super) bound: Option<Bound>,
}

/// The part of a referenced capability's input that a mount supplies.
pub(super) struct Bound {
    pub(super) keys: &'static [&'static str],
    pub(super) schema: InputSchema,
}

impl Member {
    /// The name of its method.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it is.
    pub fn kind(&self) -> MemberKind {
        match self.bound {
            Some(_) => MemberKind::Reference,
            None if self.tool.side_effect().is_read_only() => MemberKind::Observation,
            None => MemberKind::Action,
        }
    }

    /// The contract that governs a call: its own, or the referenced capability's.
    pub(crate) fn capability(&self) -> &Contract {
        &self.entry.contract
    }

    /// What a model is shown: without bound keys, and with `instance` if the view has instances.
    pub(crate) fn tool(&self) -> &Contract {
        &self.tool
    }

    /// The input keys that a mount supplies. Only a reference has any.
    pub(crate) fn bound_keys(&self) -> &'static [&'static str] {
        self.bound.as_ref().map_or(&[], |bound| bound.keys)
    }
}

impl ViewContract {
    /// Its id, such as `invoices.pending`.
    pub fn id(&self) -> &'static str {
        self.declaration.id
    }

    /// What it shows, for the model.
    pub fn description(&self) -> &'static str {
        self.declaration.description.trim()
    }

    /// Where it can be reached.
    pub fn surfaces(&self) -> Surfaces {
        self.declaration.expose.iter().copied().collect()
    }

    /// Whether it lists `surface`.
    pub fn is_exposed_on(&self, surface: Surface) -> bool {
        self.declaration.expose.contains(&surface)
    }

    /// Whether a session may mount it several times, each with a label.
    pub fn has_instances(&self) -> bool {
        self.declaration.instances
    }

    /// Its members, in order of name.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The hash of the whole contract. An untyped mount must present it.
    pub fn hash(&self) -> Digest {
        self.hash
    }

    /// What a UI in another language needs to mount it: `id`, `hash`, `description`, `instances`, and `members`
    /// by name. Each has a `kind`, `tool` and `description`, and the schemas of its binding: `input` and `output`,
    /// or `bound` for a reference.
    pub fn to_json(&self) -> Value {
        let describe = |member: &Member| {
            let mut json = json!({
                "kind": member.kind(),
                "tool": member.tool.tool_name(),
                "description": member.tool.terms().description,
            });
            if let Some(bound) = &member.bound {
                json["bound"] = bound.schema.stable().clone();
            } else {
                json["input"] = member.capability().input().stable().clone();
                json["output"] = member.capability().output().stable().clone();
            }
            (member.name, json)
        };
        json!({
            "id": self.id(),
            "hash": self.hash,
            "description": self.description(),
            "instances": self.has_instances(),
            "members": self.members.iter().map(describe).collect::<BTreeMap<_, _>>(),
        })
    }

    pub(super) fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    fn new(declaration: &'static ViewDeclaration, mut members: Vec<Member>) -> Self {
        members.sort_by_key(|member| member.name);
        let ViewDeclaration { id, description, instances, .. } = declaration;
        let surfaces: Surfaces = declaration.expose.iter().copied().collect();
        let parts: Vec<_> = (members.iter())
            .map(|it| (it.name, it.tool.tool_name(), it.tool.hash(), it.capability().hash()))
            .collect();
        let definition = json!([id, description.trim(), surfaces, instances, parts]);
        Self { declaration, members, hash: Digest::of(definition.to_string().as_bytes()) }
    }
}

impl std::fmt::Debug for ViewContract {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ViewContract").field("id", &self.id()).finish_non_exhaustive()
    }
}

/// Every admitted view.
#[derive(Default)]
pub(crate) struct Views {
    /// In order of id.
    pub(crate) all: Vec<Arc<ViewContract>>,
    /// The positions of a view and of its member.
    by_tool_name: foldhash::HashMap<String, (usize, usize)>,
}

impl Views {
    pub(crate) fn gather(
        declarations: &[&'static ViewDeclaration],
        catalogue: &Catalogue,
        problems: &mut BuildError,
    ) -> Self {
        let mut views = Self::default();
        for &declaration in declarations {
            let (id, location) = (declaration.id, declaration.location());
            if let Some(first) = views.get(id) {
                let first = first.declaration.location();
                problems.add(format!("view `{id}` is declared at {first} and at {location}; give one of them another `id`"));
                continue;
            }
            // A member without an entry has a fault of its own, which is already reported.
            let own = (declaration.members.iter()).filter_map(|member| {
                let entry = catalogue.declared(member.declaration).cloned()?;
                Some((member.name, offer::own(declaration, member.name, entry)))
            });
            let references = (declaration.references.iter())
                .map(|it| (it.name, reference(declaration, it, catalogue)));
            let members = own.chain(references).filter_map(|(name, member)| {
                let report = |it| problems.add(format!("view `{id}` ({location}), `{name}`: {it}"));
                member.map_err(report).ok()
            });
            views.all.push(Arc::new(ViewContract::new(declaration, members.collect())));
        }
        views.index(catalogue, problems);
        views
    }

    fn index(&mut self, catalogue: &Catalogue, problems: &mut BuildError) {
        let place = |(view, member): (usize, usize)| {
            let view = &self.all[view];
            format!("`{}` of view `{}`", view.members[member].name, view.id())
        };
        for (v, view) in self.all.iter().enumerate() {
            for (m, member) in view.members.iter().enumerate() {
                let name = member.tool.tool_name();
                let capability = (catalogue.find(name))
                    .filter(|entry| !Arc::ptr_eq(entry, &member.entry))
                    .map(|entry| format!("the capability `{}`", entry.id));
                let earlier = self.by_tool_name.insert(name.to_owned(), (v, m)).map(place);
                if let Some(other) = capability.or(earlier) {
                    let fix = match member.bound {
                        Some(_) => "add `tool = \"…\"` to the reference",
                        None => "rename one of them",
                    };
                    problems.add(format!(
                        "{} and {other} are both the tool `{name}`; {fix}",
                        place((v, m))
                    ));
                }
            }
        }
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Arc<ViewContract>> {
        self.all.get(self.all.binary_search_by(|view| view.id().cmp(id)).ok()?)
    }

    pub(super) fn find(&self, tool_name: &str) -> Option<(&Arc<ViewContract>, &Member)> {
        let &(view, member) = self.by_tool_name.get(tool_name)?;
        let view = self.all.get(view)?;
        Some((view, view.members.get(member)?))
    }

    /// Every reference to a capability, with its view.
    pub(crate) fn references<'a>(
        &'a self,
        capability: &'a str,
    ) -> impl Iterator<Item = (&'a ViewContract, &'a Member)> {
        (self.all.iter())
            .flat_map(|view| view.members.iter().map(move |member| (&**view, member)))
            .filter(move |(_, member)| member.bound.is_some() && *member.entry.id == *capability)
    }

    /// Whether the call that asked for `approval` can have come in by `surface`.
    ///
    /// A reference runs on `contextual`, and comes in by a surface of a view that declares it.
    pub(crate) fn came_by(&self, surface: Surface, approval: &Approval) -> bool {
        match approval.surface {
            Surface::Contextual => {
                self.references(&approval.capability).any(|(view, _)| view.is_exposed_on(surface))
            }
            ran_on => surface == ran_on,
        }
    }
}

fn reference(
    view: &ViewDeclaration,
    reference: &DeclaredReference,
    catalogue: &Catalogue,
) -> Result<Member, String> {
    let declaration = (reference.capability)();
    let id = declaration.stated.id;
    let entry = catalogue
        .declared(declaration)
        .cloned()
        .ok_or_else(|| format!("`{id}` is not admitted; name its crate in `capabilities![…]`"))?;
    if !entry.contract.is_exposed_on(Surface::Contextual) {
        return Err(format!(
            "`{id}` does not allow references; add `contextual` to its `expose(…)`"
        ));
    }
    if let Some(surface) = view.expose.iter().find(|&&it| entry.contract.is_exposed_on(it)) {
        return Err(format!(
            "`{id}` is itself exposed on `{surface}`, where a model could call it with any values; remove `{surface}` from its `expose(…)`"
        ));
    }
    offer::reference(view, reference, entry)
}
