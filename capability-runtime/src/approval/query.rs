//! Choosing approvals to list.

use jiff::Timestamp;

use super::{Approval, ApprovalId, Status};
use crate::Gate;

/// Which approvals to list. They come newest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApprovalQuery {
    /// Only those that stand so.
    pub status: Option<Status>,
    /// Only those that the actor with this id asked for.
    pub requester: Option<String>,
    /// Only those behind this gate.
    pub gate: Option<Gate>,
    /// Only those older than this one: the last of the previous page.
    pub after: Option<ApprovalId>,
    /// The most to return: 100 by default, and never more than [`ApprovalQuery::MAX_LIMIT`].
    pub limit: usize,
}

impl Default for ApprovalQuery {
    fn default() -> Self {
        Self { status: None, requester: None, gate: None, after: None, limit: 100 }
    }
}

impl ApprovalQuery {
    /// The largest page.
    pub const MAX_LIMIT: usize = 1000;

    /// The approvals that wait for a person.
    pub fn pending() -> Self {
        Self { status: Some(Status::Pending), ..Self::default() }
    }

    pub(crate) fn page_size(&self) -> usize {
        self.limit.min(Self::MAX_LIMIT)
    }

    pub(crate) fn matches(&self, approval: &Approval, now: Timestamp) -> bool {
        self.status.is_none_or(|status| status == approval.status_at(now))
            && self.requester.as_ref().is_none_or(|id| id == approval.requester.id())
            && self.gate.is_none_or(|gate| gate == approval.gate)
    }
}
