//! Who is calling.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::words::words;

words! {
    /// Whether an actor is a person.
    #[non_exhaustive]
    pub enum ActorKind {
        /// A person. Only people decide approvals.
        User = "user",
        /// A program that acts on its own account.
        Service = "service",
    }
}

/// The identity on whose authority a call runs.
///
/// It comes from the host, never from arguments, and a model is never an actor. Approvals, limits and
/// idempotency keys belong to the id, so ids must be unique across the application, tenants included.
/// Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Actor(Arc<Identity>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Identity {
    id: String,
    kind: ActorKind,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    roles: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    attributes: BTreeMap<String, String>,
}

impl Actor {
    /// A person.
    pub fn user(id: impl Into<String>) -> Self {
        Self::new(ActorKind::User, id)
    }

    /// A program that acts on its own account. It cannot decide approvals.
    pub fn service(id: impl Into<String>) -> Self {
        Self::new(ActorKind::Service, id)
    }

    pub(crate) fn new(kind: ActorKind, id: impl Into<String>) -> Self {
        Self(Arc::new(Identity {
            id: id.into(),
            kind,
            roles: BTreeSet::new(),
            attributes: BTreeMap::new(),
        }))
    }

    /// Adds a role.
    #[must_use]
    pub fn with_role(mut self, role: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).roles.insert(role.into());
        self
    }

    /// Adds a fact that policies and handlers can read, such as a tenant.
    #[must_use]
    pub fn with_attribute(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).attributes.insert(name.into(), value.into());
        self
    }

    /// The id that the audit records.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Whether this is a person or a program.
    pub fn kind(&self) -> ActorKind {
        self.0.kind
    }

    /// Whether the actor holds `role`.
    pub fn has_role(&self, role: &str) -> bool {
        self.0.roles.contains(role)
    }

    /// The actor's roles, sorted.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.0.roles.iter().map(String::as_str)
    }

    /// A fact set with [`with_attribute`](Self::with_attribute).
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.0.attributes.get(name).map(String::as_str)
    }
}
