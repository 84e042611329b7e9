//! The narrow handle for a surface that can ask its own user.

use super::{Approval, ApprovalError, ApprovalId, Approvals};
use crate::{Actor, Gate, Surface};

/// Decides the `confirm` approvals that were asked for on one surface, as their requester. It can neither see
/// nor decide a `review`.
///
/// The answer must come from the person, by a route that the model cannot write to.
#[derive(Clone)]
pub struct Confirmations {
    pub(crate) approvals: Approvals,
    pub(crate) surface: Surface,
}

impl Confirmations {
    /// The approval to show to `requester`, whatever its status.
    pub async fn get(&self, requester: &Actor, id: &ApprovalId) -> Result<Approval, ApprovalError> {
        let approval = self.approvals.get(id).await?;
        let theirs = approval.gate == Gate::Confirm
            && self.approvals.0.catalogue.views.came_by(self.surface, &approval)
            && approval.admits_decider(requester);
        theirs.then_some(approval).ok_or(ApprovalError::NotFound)
    }

    /// Records that the requester confirmed.
    pub async fn accept(
        &self,
        requester: &Actor,
        id: &ApprovalId,
    ) -> Result<Approval, ApprovalError> {
        self.get(requester, id).await?;
        self.approvals.approve(id, requester).await
    }

    /// Records that the requester declined. The model reads `reason`.
    pub async fn decline(
        &self,
        requester: &Actor,
        id: &ApprovalId,
        reason: &str,
    ) -> Result<Approval, ApprovalError> {
        self.get(requester, id).await?;
        self.approvals.reject(id, requester, reason).await
    }

    /// Whether the governance trusts a remote client's own form to speak for its user.
    #[doc(hidden)]
    pub fn trusts_remote_clients(&self) -> bool {
        self.approvals.0.catalogue.settings.trust_remote_confirmation.is_some()
    }
}
