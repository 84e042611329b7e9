//! What the call path asks of a store, and what it hears back.

use std::time::Duration;

use jiff::Timestamp;

use crate::Digest;
use crate::approval::{Approval, ApprovalId, Decided, Proposal};
use crate::audit::Record;
use crate::call::{CallId, Reply};

/// What to read before deciding a call. It is advice only: [`Intent`] checks all of it again, atomically.
pub(crate) struct Lookup {
    /// Finds the open approval with this fingerprint. An approval is open until it expires, is voided or
    /// is delivered, and there is at most one.
    pub(crate) fingerprint: Digest,
    /// Finds the unexpired idempotency key.
    pub(crate) key: Option<Digest>,
    /// Sums each account.
    pub(crate) accounts: Vec<Account>,
    pub(crate) now: Timestamp,
}

/// The answer to a [`Lookup`].
#[derive(Default)]
pub(crate) struct Known {
    pub(crate) approval: Option<Approval>,
    pub(crate) key: Option<KeyUse>,
    /// What each account has spent in its window, in the order asked.
    pub(crate) spent: Vec<u64>,
}

/// An earlier call with the same idempotency key.
#[derive(Clone)]
pub(crate) struct KeyUse {
    pub(crate) call_id: CallId,
    pub(crate) input: Digest,
    pub(crate) started_at: Timestamp,
    /// `None` while it runs, and for as long as it is unresolved.
    pub(crate) reply: Option<Reply>,
}

/// One actor's use of one budget, over a rolling window that ends now.
#[derive(Clone)]
pub(crate) struct Account {
    pub(crate) budget: String,
    pub(crate) actor: String,
    pub(crate) window: Duration,
}

/// An amount to reserve.
#[derive(Clone)]
pub(crate) struct Spend {
    pub(crate) account: Account,
    pub(crate) amount: u64,
    /// The total that the account must not pass, or `None` when a person approved passing it.
    pub(crate) ceiling: Option<u64>,
}

/// An idempotency key to claim.
#[derive(Clone)]
pub(crate) struct KeyClaim {
    pub(crate) key: Digest,
    pub(crate) input: Digest,
    /// When the key may be used again. A key whose call has no outcome never expires.
    pub(crate) expires_at: Timestamp,
}

/// Everything that must commit together before an effect starts. The time is `record.at`.
pub(crate) struct Intent {
    /// The `Started` record.
    pub(crate) record: Record,
    /// An approval to move from `Approved` to `Used`, if it has not expired.
    pub(crate) approval: Option<ApprovalId>,
    pub(crate) key: Option<KeyClaim>,
    pub(crate) spends: Vec<Spend>,
}

/// The answer to an [`Intent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Begun {
    /// All of it is durable, and the call is unresolved until its [`Outcome`] is.
    Recorded,
    /// None of it was written: another call took the approval, the key or the budget first.
    Raced,
}

/// Everything that commits together when a call that was [`Begun::Recorded`] ends.
pub(crate) struct Outcome {
    pub(crate) record: Record,
    /// The answer, for the call's approval and key to keep. `None` when there is neither.
    pub(crate) reply: Option<Reply>,
    /// Whether the call changed nothing, so that its reservations and its key are given back.
    pub(crate) release: bool,
}

/// The answer to a request for approval.
pub(crate) enum Requested {
    /// It is stored, together with its `Waiting` record.
    Created,
    /// Nothing was written: an open approval has the same fingerprint.
    Raced,
    /// Nothing was written: the requester has too many pending.
    TooMany,
}

/// A decision on a pending, unexpired approval, which commits together with its audit record.
pub(crate) struct Resolution {
    pub(crate) id: ApprovalId,
    pub(crate) approve: bool,
    pub(crate) edited: Option<Proposal>,
    pub(crate) decided: Decided,
}
