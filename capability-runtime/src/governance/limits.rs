//! Limits, declared as data so that they appear in the manifest.

use std::fmt;
use std::time::Duration;

use crate::text::Span;

use crate::Gate;

/// How often one actor may call: a burst of `calls`, refilled evenly over `period`. Counted per process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub(crate) calls: u32,
    pub(crate) period: Duration,
}

impl Rate {
    /// `calls` in each `period`.
    pub const fn new(calls: u32, period: Duration) -> Self {
        Self { calls, period }
    }

    /// `calls` a second.
    pub const fn per_second(calls: u32) -> Self {
        Self::new(calls, Duration::from_secs(1))
    }

    /// `calls` a minute.
    pub const fn per_minute(calls: u32) -> Self {
        Self::new(calls, Duration::from_secs(60))
    }

    /// `calls` an hour.
    pub const fn per_hour(calls: u32) -> Self {
        Self::new(calls, Duration::from_secs(60 * 60))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} calls in {}", self.calls, Span(self.period))
    }
}

/// A cap on the sum of an input amount, per actor, over a rolling window. Shared by all replicas.
///
/// Capabilities that are given budgets of the same name draw on one total.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    pub(crate) name: String,
    pub(crate) limit: u64,
    pub(crate) window: Duration,
    /// The gate on a call that would pass the limit, or `None` to deny it.
    pub(crate) then: Option<Gate>,
}

impl Budget {
    /// At most `limit` in any `window`. A call that would pass it is denied.
    pub fn new(name: impl Into<String>, limit: u64, window: Duration) -> Self {
        Self { name: name.into(), limit, window, then: None }
    }

    /// At most `limit` in any 24 hours.
    pub fn per_day(name: impl Into<String>, limit: u64) -> Self {
        Self::new(name, limit, Duration::from_secs(24 * 60 * 60))
    }

    /// Sends a call that would pass the limit to a reviewer, rather than deny it.
    #[must_use]
    pub fn then_review(self) -> Self {
        Self { then: Some(Gate::Review), ..self }
    }

    /// Asks the requester to confirm a call that would pass the limit, rather than deny it.
    #[must_use]
    pub fn then_confirm(self) -> Self {
        Self { then: Some(Gate::Confirm), ..self }
    }
}

/// The bounds and expiries of a whole application. Each is set by the `Governance` method of its name.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) reviewers: Option<String>,
    /// On model-driven calls, per actor.
    pub(crate) rate_limit: Rate,
    /// On model-driven calls, per actor.
    pub(crate) concurrency_limit: Option<u32>,
    pub(crate) max_input_bytes: usize,
    pub(crate) max_input_depth: usize,
    pub(crate) max_output_bytes: usize,
    pub(crate) timeout: Duration,
    pub(crate) confirm_expiry: Duration,
    pub(crate) review_expiry: Duration,
    pub(crate) max_pending_approvals: usize,
    pub(crate) idempotency_window: Duration,
    pub(crate) max_sessions: usize,
    pub(crate) max_mounts: usize,
    /// Why a remote MCP client is trusted to confirm in its own form.
    pub(crate) trust_remote_confirmation: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            reviewers: None,
            rate_limit: Rate::per_second(100),
            concurrency_limit: None,
            max_input_bytes: 4 << 20,
            max_input_depth: 64,
            max_output_bytes: 1 << 20,
            timeout: Duration::from_secs(30),
            confirm_expiry: Duration::from_secs(15 * 60),
            review_expiry: Duration::from_secs(24 * 60 * 60),
            max_pending_approvals: 100,
            idempotency_window: Duration::from_secs(24 * 60 * 60),
            max_sessions: 32,
            max_mounts: 64,
            trust_remote_confirmation: None,
        }
    }
}
