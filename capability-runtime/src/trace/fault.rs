//! Whose mistake a call was.

use crate::audit::{Record, Ruling};
use crate::words::words;
use crate::{Code, Stage};

words! {
    /// Where to look for the reason that a call did not succeed.
    pub enum Fault {
        /// The caller chose a tool that was not there for it.
        Selection = "selection",
        /// The tool was there, and its arguments were wrong.
        Arguments = "arguments",
        /// A policy, a limit or a person did not let it run.
        Policy = "policy",
        /// The application's code, or something that it depends on, failed.
        Implementation = "implementation",
    }
}

impl Fault {
    /// The fault in the call that `record` ends. A call that succeeded, waits or was cancelled has none.
    pub fn of(record: &Record) -> Option<Self> {
        let says = |ruling| record.policies.iter().any(|policy| policy.verdict == ruling);
        Some(match record.code? {
            Code::Cancelled => return None,
            Code::NotFound | Code::Stale => Self::Selection,
            Code::Unavailable if record.stage == Some(Stage::Resolve) => Self::Selection,
            Code::InputTooLarge
            | Code::InputInvalid
            | Code::DomainError
            | Code::IdempotencyConflict => Self::Arguments,
            // A policy that breaks denies, although it never meant to.
            Code::PolicyDenied if says(Ruling::Error) && !says(Ruling::Deny) => {
                Self::Implementation
            }
            Code::RateLimited
            | Code::PolicyDenied
            | Code::BudgetExceeded
            | Code::ApprovalRejected
            | Code::ApprovalInvalid => Self::Policy,
            Code::Timeout
            | Code::OutcomeUnknown
            | Code::OutputInvalid
            | Code::Unavailable
            | Code::Internal => Self::Implementation,
        })
    }
}
