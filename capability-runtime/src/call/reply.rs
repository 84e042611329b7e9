//! What a caller sees.

use std::fmt;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{CallId, Content};
use crate::Gate;
use crate::approval::ApprovalId;
use crate::words::words;

words! {
    /// A step of the call path, in the order that a call meets them.
    pub enum Stage {
        /// Finding the capability: exposure, then hiding.
        Resolve = "resolve",
        /// Rates, concurrency and size.
        Limit = "limit",
        /// Reading the arguments as JSON.
        Parse = "parse",
        /// Checking them against the input schema.
        Schema = "schema",
        /// Policies and budgets.
        Policy = "policy",
        /// The capability's own rules.
        Domain = "domain",
        /// A person's decision.
        Approval = "approval",
        /// Writing to the store.
        Record = "record",
        /// Running the handler.
        Execute = "execute",
        /// Checking the result against the output schema.
        Result = "result",
    }
}

words! {
    /// Why a call did not succeed.
    #[non_exhaustive]
    pub enum Code {
        /// The capability is unknown, unexposed or hidden. The three cannot be told apart.
        NotFound = "NOT_FOUND",
        /// A rate, a concurrency limit or the number of waiting approvals was reached.
        RateLimited = "RATE_LIMITED",
        /// The arguments are too large or too deep.
        InputTooLarge = "INPUT_TOO_LARGE",
        /// The arguments are not JSON or break the input schema.
        InputInvalid = "INPUT_INVALID",
        /// A policy denied the call.
        PolicyDenied = "POLICY_DENIED",
        /// The call would pass a budget.
        BudgetExceeded = "BUDGET_EXCEEDED",
        /// The capability refused, with a message for the caller.
        DomainError = "DOMAIN_ERROR",
        /// A person rejected the call.
        ApprovalRejected = "APPROVAL_REJECTED",
        /// The approval to resume has expired, was used, or does not exist.
        ApprovalInvalid = "APPROVAL_INVALID",
        /// The idempotency key was used before with other input.
        IdempotencyConflict = "IDEMPOTENCY_CONFLICT",
        /// The call ran out of time, and nothing was changed.
        Timeout = "TIMEOUT",
        /// The caller cancelled, and nothing was changed.
        Cancelled = "CANCELLED",
        /// An effect started and may have happened. It must not be repeated.
        OutcomeUnknown = "OUTCOME_UNKNOWN",
        /// The handler ran, and its result breaks the contract.
        OutputInvalid = "OUTPUT_INVALID",
        /// The store, the server or the capability cannot take calls now.
        Unavailable = "UNAVAILABLE",
        /// The call was aimed at a view that has since been unmounted or replaced.
        Stale = "STALE",
        /// The handler failed. The operator's log has the cause.
        Internal = "INTERNAL",
    }
}

words! {
    /// Whether the caller should try again.
    #[non_exhaustive]
    pub enum Retry {
        /// No.
        Never = "never",
        /// Yes, with other arguments.
        WithChanges = "with_changes",
        /// Yes, with the same arguments, after a wait.
        Later = "later",
    }
}

/// One thing wrong with the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Issue {
    /// A JSON Pointer to the value.
    pub path: String,
    /// What is wrong with it. It never quotes a secret.
    pub message: String,
}

/// The answer to a call.
pub type Reply = Result<Success, CallError>;

/// A result that met its contract. On a model-driven surface, its secret fields are gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Success {
    /// The output, as compact JSON.
    pub json: String,
    /// Images and other content that came with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Content>,
    /// The call that produced it.
    pub call_id: CallId,
    /// Whether this is the stored result of an earlier run.
    #[serde(skip)]
    pub replayed: bool,
    /// Whether an approver changed the input before it ran.
    #[serde(default)]
    pub edited: bool,
}

impl Success {
    /// Decodes the output.
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.json)
    }

    /// What a model must be told beside the output: that the call was edited, or that this is a replay.
    pub fn notes(&self) -> impl Iterator<Item = &'static str> + use<> {
        const EDITED: &str = "The approver changed the arguments before this ran. \
            The result is of their version, not of the one that you sent.";
        const REPLAYED: &str = "This is the stored result of an earlier run. Nothing ran again.";
        self.edited.then_some(EDITED).into_iter().chain(self.replayed.then_some(REPLAYED))
    }
}

/// Anything but a success. It serializes to the one JSON object that every surface sends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status")]
pub enum CallError {
    /// The call was refused, or failed.
    #[serde(rename = "error")]
    Failed(Box<Failure>),
    /// The call waits for a person.
    #[serde(rename = "approval_required")]
    ApprovalRequired(Box<Waiting>),
}

/// A refusal or failure, in words that a model may read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// The kind of failure.
    pub code: Code,
    /// Where the call stopped.
    pub stage: Stage,
    /// What went wrong and what to do about it.
    pub message: String,
    /// Whether to try again.
    pub retry: Retry,
    /// What is wrong with the arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<Issue>,
    /// How long to wait before trying again, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// Set when the handler ran to its end although no result is given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executed: bool,
    /// Set when this is the stored answer of an earlier run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
    /// The call's id. `NOT_FOUND` has none, so that all such answers are alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<CallId>,
}

/// A call that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiting {
    /// The approval to decide. Knowing it gives no authority.
    pub approval_id: ApprovalId,
    /// Who must decide.
    pub gate: Gate,
    /// One line that says what would run.
    pub summary: String,
    /// When the approval lapses.
    pub expires_at: Timestamp,
    /// What the model should do, with the application's instruction for its people.
    pub message: String,
    /// The application's page for this approval, if it has set one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Failure {
    /// A failure with the retry advice that goes with `code`.
    pub fn new(code: Code, stage: Stage, message: impl Into<String>) -> Self {
        let retry = match code {
            Code::InputTooLarge
            | Code::InputInvalid
            | Code::DomainError
            | Code::IdempotencyConflict
            | Code::Stale => Retry::WithChanges,
            Code::RateLimited
            | Code::BudgetExceeded
            | Code::Timeout
            | Code::Cancelled
            | Code::Unavailable => Retry::Later,
            Code::NotFound
            | Code::PolicyDenied
            | Code::ApprovalRejected
            | Code::ApprovalInvalid
            | Code::OutcomeUnknown
            | Code::OutputInvalid
            | Code::Internal => Retry::Never,
        };
        Self {
            code,
            stage,
            message: message.into(),
            retry,
            issues: Vec::new(),
            retry_after_ms: None,
            executed: false,
            replayed: false,
            call_id: None,
        }
    }

    #[must_use]
    pub(crate) fn with_issues(self, issues: Vec<Issue>) -> Self {
        Self { issues, ..self }
    }
}

impl CallError {
    /// The failure, unless the call is waiting.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            Self::ApprovalRequired(_) => None,
        }
    }

    /// The approval, if the call is waiting.
    pub fn waiting(&self) -> Option<&Waiting> {
        match self {
            Self::Failed(_) => None,
            Self::ApprovalRequired(waiting) => Some(waiting),
        }
    }

    /// The failure's code, unless the call is waiting.
    pub fn code(&self) -> Option<Code> {
        self.failure().map(|failure| failure.code)
    }

    /// Where the call stopped.
    pub fn stage(&self) -> Stage {
        self.failure().map_or(Stage::Approval, |failure| failure.stage)
    }

    /// The JSON object that a caller is sent.
    pub fn to_json(&self) -> String {
        // Strings, numbers and string-keyed structs always serialize.
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(failure) => {
                write!(f, "{} at {}: {}", failure.code, failure.stage, failure.message)?;
                failure
                    .issues
                    .iter()
                    .try_for_each(|issue| write!(f, " {}: {}.", issue.path, issue.message))
            }
            Self::ApprovalRequired(waiting) => {
                write!(f, "waiting for approval {}: {}", waiting.approval_id, waiting.summary)
            }
        }
    }
}

impl std::error::Error for CallError {}
