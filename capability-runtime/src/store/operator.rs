//! What the owner of a store can do to it from outside the application.

use jiff::Timestamp;

use super::operations::Resolution;
use super::rules::{Settlement, Write};
use super::{Store, StoreError};
use crate::approval::{Approval, ApprovalId, ApprovalQuery, Decided, Status};
use crate::audit::{Break, Event, Finding, Pruned, Record};
use crate::{Actor, CallId, Clock, Gate};

/// The authority of a store's owner.
///
/// Whoever can write to a store can already change anything in it, so the name that they act under is taken on
/// trust and no role is checked. Each change is recorded with `as_operator` set. An application decides approvals
/// for its signed-in users through its runtime instead.
#[derive(Clone, Debug)]
pub struct Operator {
    pub(super) store: Store,
}

/// Why an operator's command changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OperatorError {
    /// The id is unknown.
    #[error("there is no approval {:?}", .0.as_str())]
    NoSuchApproval(ApprovalId),
    /// The approval is past deciding.
    #[error("the approval is {0}, and only a pending one can be decided")]
    NotPending(Status),
    /// Someone else tried to decide a confirmation.
    #[error("a confirmation is decided by its requester, {0:?}")]
    NotTheRequester(String),
    /// The requester tried to decide a review.
    #[error("a review is decided by someone other than its requester, {0:?}")]
    OwnReview(String),
    /// No name was given to act under.
    #[error("the actor's id is empty")]
    Anonymous,
    /// The call has an outcome, or never started.
    #[error("call {0} is not unresolved")]
    NotUnresolved(CallId),
    /// Pruning would remove the evidence of a fault.
    #[error("the audit is broken, and pruning would remove the evidence: {0}")]
    Broken(Break),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Operator {
    /// A page of approvals, newest first.
    pub async fn approvals(&self, query: ApprovalQuery) -> Result<Vec<Approval>, StoreError> {
        self.store.approvals(query, now()).await
    }

    /// One approval.
    pub async fn approval(&self, id: &ApprovalId) -> Result<Approval, OperatorError> {
        let approval = self.store.approval(id, now()).await?;
        approval.ok_or_else(|| OperatorError::NoSuchApproval(id.clone()))
    }

    /// Approves as the person with the id `by`. The call runs when it is repeated or resumed.
    pub async fn approve(&self, id: &ApprovalId, by: &str) -> Result<Approval, OperatorError> {
        self.decide(id, by, true, None).await
    }

    /// Rejects as the person with the id `by`. The model sees the reason.
    pub async fn reject(
        &self,
        id: &ApprovalId,
        by: &str,
        reason: Option<&str>,
    ) -> Result<Approval, OperatorError> {
        self.decide(id, by, false, reason).await
    }

    async fn decide(
        &self,
        id: &ApprovalId,
        by: &str,
        approve: bool,
        reason: Option<&str>,
    ) -> Result<Approval, OperatorError> {
        let approval = self.approval(id).await?;
        if !approval.admits_decider(&person(by)?) {
            let requester = approval.requester.id().to_owned();
            return Err(match approval.gate {
                Gate::Confirm => OperatorError::NotTheRequester(requester),
                Gate::Review | Gate::None => OperatorError::OwnReview(requester),
            });
        }
        let reason = reason.map(str::to_owned);
        let decided = Decided { by: by.to_owned(), at: now(), as_operator: true, reason };
        let resolution = Resolution { id: id.clone(), approve, edited: None, decided };
        match self.store.decide(resolution).await? {
            Some(approval) => Ok(approval),
            None => Err(OperatorError::NotPending(self.approval(id).await?.status)),
        }
    }

    /// Settles an [unresolved](crate::audit::Audit::unresolved) call, with its key, budget and approval.
    pub async fn resolve(
        &self,
        call_id: CallId,
        finding: Finding,
        by: &str,
        note: Option<&str>,
    ) -> Result<(), OperatorError> {
        let note = note.map(str::to_owned);
        let settlement = Settlement { call_id, finding, by: person(by)?, note, at: now() };
        let answer = self.store.write(Write::Resolve(Box::new(settlement))).await?;
        if answer.is_written() { Ok(()) } else { Err(OperatorError::NotUnresolved(call_id)) }
    }

    /// Removes the records from before `before`, the inputs and results of the finished approvals from before
    /// then, and all expired idempotency keys. What remains still verifies, and unresolved calls stay listed.
    ///
    /// Records go in whole blocks, so a few from just before `before` may stay. If their chain is broken,
    /// nothing is removed.
    pub async fn prune(&self, before: Timestamp, by: &str) -> Result<Pruned, OperatorError> {
        self.remove(before, by, false).await
    }

    /// [`prune`](Self::prune), once a broken chain has been looked into. The record of the pruning names the fault.
    pub async fn prune_even_if_broken(
        &self,
        before: Timestamp,
        by: &str,
    ) -> Result<Pruned, OperatorError> {
        self.remove(before, by, true).await
    }

    async fn remove(
        &self,
        before: Timestamp,
        by: &str,
        even_if_broken: bool,
    ) -> Result<Pruned, OperatorError> {
        let by = person(by)?;
        self.store.check_writable()?;
        self.store.flush().await?;
        let now = now();
        let before = before.min(now);
        let broken = self.store.backend().verify_before(before).await?.broken;
        let summary = match broken {
            None => format!("Pruned what came before {before}."),
            Some(fault) if !even_if_broken => return Err(OperatorError::Broken(fault)),
            Some(fault) => format!("Pruned what came before {before}, where {fault}."),
        };
        // The record goes first, so that nothing is ever removed without one.
        self.store.force_record(Record {
            as_operator: true,
            summary: Some(summary),
            ..Record::new(Event::Pruned, CallId::new(now), by, "".into(), now)
        });
        self.store.flush().await?;
        Ok(Pruned { broken, ..self.store.backend().prune(before, now).await? })
    }
}

fn now() -> Timestamp {
    Clock::default().now()
}

fn person(id: &str) -> Result<Actor, OperatorError> {
    if id.trim().is_empty() { Err(OperatorError::Anonymous) } else { Ok(Actor::user(id)) }
}
