//! Views in the manifest. Their observations and actions are among the capabilities, so this holds the rest.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::contract::Surfaces;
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
