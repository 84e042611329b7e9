//! The application's handle on approvals.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast;

use super::{Approval, ApprovalId, ApprovalQuery, Decided, Proposal, Status, edit};
use crate::call::{Failure, Reply, rehearse, resume};
use crate::runtime::Core;
use crate::store::operations::Resolution;
use crate::{Actor, Gate, StoreError};

/// How often [`Approvals::wait`] looks for a decision made by another process.
const POLL: Duration = Duration::from_millis(200);

/// Why an approval could not be read or decided.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ApprovalError {
    /// There is no approval with that id.
    #[error("there is no such approval")]
    NotFound,
    /// The actor may not decide it.
    #[error("{}", match .0 {
        Gate::Review => "a review is decided by a person other than the requester, who holds the reviewers' role",
        _ => "a confirmation is decided by the person who made the request",
    })]
    NotAllowed(Gate),
    /// It is no longer pending.
    #[error("the approval is already {0}")]
    Closed(Status),
    /// The edited input fails the schema, a policy or the domain rules. The approval is still pending.
    #[error("the edit is refused: {}", crate::call::CallError::Failed(.0.clone()))]
    EditRefused(Box<Failure>),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Lists, decides and resumes approvals, with the application's authority.
///
/// The application signs in the person who decides. The relation to the requester and the reviewers' role are
/// checked here, at the moment of deciding.
#[derive(Clone)]
pub struct Approvals(pub(crate) Arc<Core>);

impl Approvals {
    /// One page of anyone's approvals.
    pub async fn list(&self, query: ApprovalQuery) -> Result<Vec<Approval>, ApprovalError> {
        Ok(self.0.store.approvals(query, self.0.clock.now()).await?)
    }

    /// The newest pending approvals that `decider` may decide, up to `limit`.
    pub async fn inbox(
        &self,
        decider: &Actor,
        limit: usize,
    ) -> Result<Vec<Approval>, ApprovalError> {
        let pending = |gate| ApprovalQuery {
            status: Some(Status::Pending),
            gate: Some(gate),
            limit,
            ..ApprovalQuery::default()
        };
        let mut inbox = self
            .list(ApprovalQuery {
                requester: Some(decider.id().to_owned()),
                ..pending(Gate::Confirm)
            })
            .await?;
        if self.is_reviewer(decider) {
            // Their own requests are dropped below, and must not crowd out the rest.
            let limit = limit.saturating_add(self.0.catalogue.settings.max_pending_approvals);
            inbox.extend(self.list(ApprovalQuery { limit, ..pending(Gate::Review) }).await?);
        }
        inbox.retain(|approval| self.may_decide(approval, decider));
        inbox.sort_by_key(|approval| std::cmp::Reverse(approval.created_at));
        inbox.truncate(limit);
        Ok(inbox)
    }

    /// One approval, whoever it belongs to.
    pub async fn get(&self, id: &ApprovalId) -> Result<Approval, ApprovalError> {
        self.0.store.approval(id, self.0.clock.now()).await?.ok_or(ApprovalError::NotFound)
    }

    /// One approval, if `viewer` asked for it or may decide it. To anyone else it does not exist.
    pub async fn get_for(
        &self,
        id: &ApprovalId,
        viewer: &Actor,
    ) -> Result<Approval, ApprovalError> {
        let approval = self.get(id).await?;
        let involved = approval.requester.id() == viewer.id() || self.may_decide(&approval, viewer);
        involved.then_some(approval).ok_or(ApprovalError::NotFound)
    }

    /// Whether `decider` is someone who may decide `approval`.
    pub fn may_decide(&self, approval: &Approval, decider: &Actor) -> bool {
        approval.admits_decider(decider)
            && (approval.gate != Gate::Review || self.is_reviewer(decider))
    }

    fn is_reviewer(&self, actor: &Actor) -> bool {
        self.0.catalogue.settings.reviewers.as_deref().is_some_and(|role| actor.has_role(role))
    }

    /// Approves the call. It runs once, when the requester repeats it or the application resumes it.
    pub async fn approve(
        &self,
        id: &ApprovalId,
        decider: &Actor,
    ) -> Result<Approval, ApprovalError> {
        self.decidable(id, decider).await?;
        self.decide(id, decider, Ok(None)).await
    }

    /// Rejects the call. The model reads `reason`.
    pub async fn reject(
        &self,
        id: &ApprovalId,
        decider: &Actor,
        reason: &str,
    ) -> Result<Approval, ApprovalError> {
        self.decidable(id, decider).await?;
        self.decide(id, decider, Err(reason)).await
    }

    /// Approves the call with other `arguments`, as JSON text. Both inputs are kept.
    ///
    /// They pass the schema, the policies and the domain rules as if the requester had sent them, and must not
    /// need a stronger gate. A secret that is left masked keeps its value.
    pub async fn edit(
        &self,
        id: &ApprovalId,
        decider: &Actor,
        arguments: &str,
    ) -> Result<Approval, ApprovalError> {
        let approval = self.decidable(id, decider).await?;
        let refused = |failure| ApprovalError::EditRefused(Box::new(failure));
        let arguments = edit::keep_secrets(arguments, &approval.requested).map_err(refused)?;
        let (edited, gate) =
            rehearse::edit(&self.0, &approval, &arguments).await.map_err(refused)?;
        edit::keep_bound_values(&self.0.catalogue.views, &approval, &edited).map_err(refused)?;
        if gate > approval.gate {
            return Err(refused(edit::needs_review()));
        }
        self.decide(
            id,
            decider,
            Ok(Some(edited).filter(|edited| edited.arguments != approval.requested.arguments)),
        )
        .await
    }

    async fn decidable(&self, id: &ApprovalId, decider: &Actor) -> Result<Approval, ApprovalError> {
        let approval = self.get(id).await?;
        if !self.may_decide(&approval, decider) {
            return Err(ApprovalError::NotAllowed(approval.gate));
        }
        if approval.status != Status::Pending {
            return Err(ApprovalError::Closed(approval.status));
        }
        Ok(approval)
    }

    /// `Ok` approves, perhaps with an edit, and `Err` rejects with a reason.
    async fn decide(
        &self,
        id: &ApprovalId,
        decider: &Actor,
        answer: Result<Option<Proposal>, &str>,
    ) -> Result<Approval, ApprovalError> {
        let reason = answer
            .as_ref()
            .err()
            .filter(|reason| !reason.is_empty())
            .map(|&reason| reason.to_owned());
        let decided = Decided {
            by: decider.id().to_owned(),
            at: self.0.clock.now(),
            as_operator: false,
            reason,
        };
        let resolution = Resolution {
            id: id.clone(),
            approve: answer.is_ok(),
            edited: answer.ok().flatten(),
            decided,
        };
        let Some(approval) = self.0.store.decide(resolution).await? else {
            return Err(ApprovalError::Closed(self.get(id).await?.status));
        };
        self.0.decided.notify_waiters();
        Ok(approval)
    }

    /// Hears of each approval that this process asks for from now on. One that falls 256 behind is told so, and
    /// finds the rest with [`list`](Self::list).
    pub fn subscribe(&self) -> broadcast::Receiver<Approval> {
        self.0.requested.subscribe()
    }

    /// Waits until the approval is no longer pending, on whichever replica it is decided.
    pub async fn wait(&self, id: &ApprovalId) -> Result<Approval, ApprovalError> {
        loop {
            let decided_here = self.0.decided.notified();
            let approval = self.get(id).await?;
            if approval.status != Status::Pending {
                return Ok(approval);
            }
            let _ = tokio::time::timeout(POLL, decided_here).await;
        }
    }

    /// Runs an approved call now, through the whole path. The requester's next identical call collects the answer.
    ///
    /// Pass the requester as they are now, from your own records, so that a role that they have lost counts.
    pub async fn resume(&self, id: &ApprovalId, requester: Actor) -> Reply {
        resume::resume(&self.0, None, requester, id, resume::Labels::default()).await
    }
}
