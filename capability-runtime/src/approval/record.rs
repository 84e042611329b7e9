//! An approval, as a store keeps it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::call::{CallId, Reply};
use crate::words::words;
use crate::{Actor, ActorKind, Digest, Gate, Surface};

/// The id of an approval. Knowing it gives no authority.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ApprovalId(String);

impl ApprovalId {
    pub(crate) fn random() -> Self {
        Self(format!("apr_{}", uuid::Uuid::new_v4().simple()))
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for ApprovalId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for ApprovalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The real consequence of a call, for the person who decides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preview {
    /// What would happen, such as "Write off 12,400 EUR owed by Acme".
    pub text: String,
    /// The state that the text was read from. If it differs when the call runs, the approval is void.
    pub revision: String,
}

impl Preview {
    /// A preview whose revision is its own text, so that any change to what was shown voids the approval.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { revision: Digest::of(text.as_bytes()).to_string(), text }
    }

    /// Sets the revision, such as a row's version, which the handler can check in its own transaction.
    #[must_use]
    pub fn revision(self, revision: impl ToString) -> Self {
        Self { revision: revision.to_string(), ..self }
    }
}

words! {
    /// Where an approval stands.
    pub enum Status {
        /// It waits for a person.
        Pending = "pending",
        /// It was approved, and the call has not run.
        Approved = "approved",
        /// It was rejected.
        Rejected = "rejected",
        /// The call has started, so it cannot be used again.
        Used = "used",
        /// What was shown no longer holds, or a stronger gate applies.
        Void = "void",
        /// It was neither rejected nor used in time.
        Expired = "expired",
    }
}

/// An input, as it runs and as it is shown.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The validated arguments as canonical JSON, secrets included. Empty once pruned.
    pub(crate) arguments: String,
    /// The same JSON with secrets masked. Empty once pruned.
    pub shown: String,
    /// One line that says what would run.
    pub summary: String,
    /// The real consequence, if the capability declares a preview.
    pub preview: Option<Preview>,
}

impl fmt::Debug for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proposal")
            .field("shown", &self.shown)
            .field("summary", &self.summary)
            .finish_non_exhaustive()
    }
}

/// A person's decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decided {
    /// The id of the actor who decided.
    pub by: String,
    /// When.
    pub at: Timestamp,
    /// Whether they acted with the authority of the store's owner, from outside the application.
    pub as_operator: bool,
    /// The reason for a rejection, which the model sees.
    pub reason: Option<String>,
}

impl Decided {
    /// The most characters that a page takes as a reason, which goes into a model's context.
    pub const LONGEST_REASON: usize = 2000;
}

/// A request for a person's authority: one requester, one input and one definition, once.
///
/// It holds secrets, so it is not `Serialize`. Show [`Proposal::shown`].
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Approval {
    /// Its id.
    pub id: ApprovalId,
    /// The id of the capability.
    pub capability: String,
    /// The definition that it covers.
    pub definition: Digest,
    /// Who asked, as they were when they asked.
    pub requester: Actor,
    /// Where they asked.
    pub surface: Surface,
    /// Who must decide. Never [`Gate::None`].
    pub gate: Gate,
    /// Why policies or budgets asked for it, where they did.
    pub reasons: Vec<String>,
    /// The budgets that those reasons say it would pass. It lets the call pass no other.
    pub over_budgets: Vec<String>,
    /// What was asked for.
    pub requested: Proposal,
    /// What the approver changed it to.
    pub edited: Option<Proposal>,
    /// Where it stands. A store never keeps `Expired`; it reports it from the time.
    pub status: Status,
    /// The decision, once there is one.
    pub decided: Option<Decided>,
    /// The call that asked.
    pub requested_by_call: CallId,
    /// The call that used it.
    pub used_by_call: Option<CallId>,
    /// When it was asked for.
    pub created_at: Timestamp,
    /// When it lapses, whatever its status.
    pub expires_at: Timestamp,
    /// The keyed digest of requester, surface, definition and input, by which a repeated call finds it.
    pub(crate) fingerprint: Digest,
    /// The idempotency key of the call that asked, which a resume claims.
    pub(crate) key: Option<Digest>,
    /// The answer of the run that used it, kept until it is delivered.
    pub(crate) reply: Option<Reply>,
    /// Whether the requester has had the rejection or the run's answer.
    pub delivered: bool,
}

impl Approval {
    /// What runs if it is approved: the edit, or else what was asked for.
    pub fn proposal(&self) -> &Proposal {
        self.edited.as_ref().unwrap_or(&self.requested)
    }

    /// Whether `decider` stands in the right relation to the requester. The reviewers' role is checked apart,
    /// since an operator has no roles.
    pub(crate) fn admits_decider(&self, decider: &Actor) -> bool {
        let is_requester = decider.id() == self.requester.id();
        decider.kind() == ActorKind::User && is_requester == (self.gate == Gate::Confirm)
    }
}

impl fmt::Debug for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Approval")
            .field("id", &self.id)
            .field("capability", &self.capability)
            .field("requester", &self.requester.id())
            .field("gate", &self.gate)
            .field("status", &self.status)
            .field("proposal", self.proposal())
            .finish_non_exhaustive()
    }
}
