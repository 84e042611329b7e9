//! Operations that a host derives from a page's DOM or pixels, when no contract covers what an agent wants.

use crate::call::{Invocation, Reply};
use crate::contract::Route;
use crate::{Gateway, Runtime, Surface};

/// Submits the operations of one route and surface to the call path.
///
/// Each is recorded under its route, and denied unless [`Governance::grant_fallback`](crate::Governance::grant_fallback)
/// names it. No capability's exposure or approval counts for it.
#[derive(Clone, Debug)]
pub struct Fallback {
    gateway: Gateway,
    route: Route,
}

impl Runtime {
    /// The handle for a host that falls back on `route` for an agent on `surface`.
    pub fn fallback(&self, route: Route, surface: Surface) -> Fallback {
        Fallback { gateway: self.gateway(surface), route }
    }
}

impl Fallback {
    /// Submits an operation, such as `click`, with a JSON object that describes its target.
    pub async fn submit(&self, invocation: Invocation<'_>) -> Reply {
        let name = format!("{}:{}", self.route, invocation.name).into();
        self.gateway.call(Invocation { name, route: self.route, aim: None, ..invocation }).await
    }
}
