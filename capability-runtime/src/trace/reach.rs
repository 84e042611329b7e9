//! Why an actor does or does not see a capability.

use crate::catalogue::Unreachable;
use crate::{Actor, Runtime, Surface};

/// Whether an actor can reach a capability on a surface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// They can.
    Visible,
    /// No one can: the contract does not list the surface, or there is no such contract.
    Unexposed,
    /// The policy with this name hides it from them.
    HiddenBy(String),
    /// They could, but its origin does not offer it as it was pinned.
    Withdrawn,
}

impl Runtime {
    /// Whether `actor` can reach the capability `id` on `surface`. Unlike a listing, it says why not.
    pub fn reach(&self, actor: &Actor, surface: Surface, id: &str) -> Reach {
        match self.0.catalogue.get(id).map(|entry| entry.reach(actor, surface)) {
            Some(Ok(())) => Reach::Visible,
            Some(Err(Unreachable::HiddenBy(policy))) => Reach::HiddenBy(policy.name.clone()),
            Some(Err(Unreachable::Withdrawn(_))) => Reach::Withdrawn,
            Some(Err(Unreachable::Unexposed)) | None => Reach::Unexposed,
        }
    }
}
