//! The handle that a surface holds.

use std::sync::Arc;

use super::{Core, Scope};
use crate::approval::ApprovalId;
use crate::call::{Invocation, Reply, path, resume};
use crate::contract::Route;
use crate::trace::Source;
use crate::{Actor, Contract, Surface};

/// Lists and calls capabilities on one surface. It cannot skip a stage or decide an approval.
#[derive(Clone)]
pub struct Gateway {
    pub(crate) core: Arc<Core>,
    pub(crate) surface: Surface,
}

impl Gateway {
    /// The surface that it is fixed to.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// What `actor` can reach here within `scope`, in order of id. Views are in [`list_views`](Self::list_views).
    pub fn list(&self, actor: &Actor, scope: &Scope) -> Vec<&Contract> {
        let entries = self.core.catalogue.entries.iter();
        let listed: Vec<_> = entries
            .filter(|entry| {
                self.serves(&entry.contract)
                    && scope.includes(&entry.contract)
                    && entry.reach(actor, self.surface).is_ok()
            })
            .map(|entry| &entry.contract)
            .collect();
        self.offered(actor, Source::Domain, &listed);
        listed
    }

    /// Every contract exposed here, whoever may see it, in order of id. It is for preparing tool definitions
    /// ahead of time; show a caller only what [`list`](Self::list) gives.
    #[doc(hidden)]
    pub fn contracts(&self) -> impl Iterator<Item = &Contract> {
        self.core
            .catalogue
            .entries
            .iter()
            .map(|entry| &entry.contract)
            .filter(|contract| self.serves(contract))
    }

    /// The contract exposed here under `tool_name`, whoever may see it.
    pub fn contract(&self, tool_name: &str) -> Option<&Contract> {
        self.core
            .catalogue
            .find(tool_name)
            .map(|entry| &entry.contract)
            .filter(|contract| self.serves(contract))
    }

    /// Whether `contract` can be reached here without a mounted view.
    fn serves(&self, contract: &Contract) -> bool {
        contract.is_exposed_on(self.surface)
            && contract.view().is_none()
            && contract.route() == Route::Structured
            && self.surface != Surface::Contextual
    }

    /// Sends a call down the call path. Dropping the future cancels it, but a started effect still finishes.
    pub fn call<'a>(
        &'a self,
        invocation: Invocation<'a>,
    ) -> impl Future<Output = Reply> + Send + 'a {
        path::call(&self.core, self.surface, invocation)
    }

    /// Repeats the call for which `requester` was asked to wait on this surface, through the whole path.
    pub async fn resume(&self, requester: Actor, approval: &ApprovalId) -> Reply {
        self.resume_in_run(requester, approval, None, None).await
    }

    /// [`resume`](Self::resume), recorded with the [`selector`](Invocation::selector) and [`run`](Invocation::run) of the call that asked.
    #[doc(hidden)]
    pub async fn resume_in_run(
        &self,
        requester: Actor,
        approval: &ApprovalId,
        selector: Option<Arc<str>>,
        run: Option<Arc<str>>,
    ) -> Reply {
        resume::resume(
            &self.core,
            Some(self.surface),
            requester,
            approval,
            resume::Labels { selector, run },
        )
        .await
    }

    /// The largest arguments that a call may have, so that a transport can refuse more before reading it.
    pub fn max_input_bytes(&self) -> usize {
        self.core.catalogue.settings.max_input_bytes
    }
}

impl std::fmt::Debug for Gateway {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gateway").field("surface", &self.surface).finish_non_exhaustive()
    }
}
