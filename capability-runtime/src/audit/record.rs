//! One entry of the audit.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::approval::ApprovalId;
use crate::contract::Route;
use crate::words::words;
use crate::{Actor, CallId, Code, Digest, Stage, Surface};

words! {
    /// What a record says happened.
    #[non_exhaustive]
    pub enum Event {
        /// An effect or approved call is about to run. A later record with the same call id says how it ended.
        Started = "started",
        /// A call ran and its result met the contract.
        Succeeded = "succeeded",
        /// A call ran and failed, or its result was withheld.
        Failed = "failed",
        /// A call was stopped before it ran.
        Refused = "refused",
        /// A call waits for a person.
        Waiting = "waiting",
        /// A call was given the stored answer of an earlier run.
        Replayed = "replayed",
        /// A person approved a call.
        Approved = "approved",
        /// A person changed a call's input and approved that.
        Edited = "edited",
        /// A person rejected a call.
        Rejected = "rejected",
        /// An operator settled a call that had no outcome.
        Resolved = "resolved",
        /// An operator removed old records.
        Pruned = "pruned",
    }
}

words! {
    /// What one policy or budget said.
    pub enum Ruling {
        /// It had no objection.
        Allow = "allow",
        /// It asked for the requester's confirmation.
        Confirm = "confirm",
        /// It asked for a review.
        Review = "review",
        /// It denied the call.
        Deny = "deny",
        /// It hid the capability.
        Hide = "hide",
        /// It failed, panicked or timed out, which denies.
        Error = "error",
    }
}

/// The name and version of a policy or budget.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PolicyName {
    /// Its name, which is unique in the application.
    pub name: String,
    /// Its version: "1" unless the application sets another.
    pub version: String,
}

/// One policy's part in a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PolicyRuling {
    /// The policy.
    #[serde(flatten)]
    pub policy: Arc<PolicyName>,
    /// What it said.
    pub verdict: Ruling,
}

/// One entry of the audit. It never holds arguments or results.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// What happened.
    pub event: Event,
    /// The call that it happened to. For a decision, the call that asked.
    pub call_id: CallId,
    /// On whose authority. A store keeps the id and kind, and not the roles or attributes.
    pub actor: Actor,
    /// Whether the actor acted with the authority of the store's owner.
    pub as_operator: bool,
    /// The way that the call came in.
    pub surface: Option<Surface>,
    /// How the operation was derived.
    pub route: Route,
    /// The capability's id or, for an unknown one, the start of the name that was sent.
    pub capability: Arc<str>,
    /// The hash of its definition.
    pub definition: Option<Digest>,
    /// The model or agent that chose the call, as the surface reports it.
    pub selector: Option<Arc<str>>,
    /// The run of calls that it belongs to.
    pub run: Option<Arc<str>>,
    /// What each policy and budget said.
    pub policies: Vec<PolicyRuling>,
    /// The approval that was asked for, decided or used.
    pub approval_id: Option<ApprovalId>,
    /// Who decided it.
    pub approver: Option<String>,
    /// The contract's summary line, with secrets masked, or an operator's note.
    pub summary: Option<String>,
    /// A keyed digest of the input, for effects and approved calls.
    pub input_digest: Option<Digest>,
    /// Why it did not succeed.
    pub code: Option<Code>,
    /// Where it stopped.
    pub stage: Option<Stage>,
    /// When the call arrived.
    pub started_at: Timestamp,
    /// When this happened.
    pub at: Timestamp,
}

impl Record {
    /// A record with only what every record has.
    pub(crate) fn new(
        event: Event,
        call_id: CallId,
        actor: Actor,
        capability: Arc<str>,
        at: Timestamp,
    ) -> Self {
        Self {
            event,
            call_id,
            actor,
            as_operator: false,
            surface: None,
            route: Route::of(&capability),
            capability,
            definition: None,
            selector: None,
            run: None,
            policies: Vec::new(),
            approval_id: None,
            approver: None,
            summary: None,
            input_digest: None,
            code: None,
            stage: None,
            started_at: at,
            at,
        }
    }
}
