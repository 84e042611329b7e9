//! The file format. These types' doc comments are the descriptions in its published JSON Schema.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::views::ViewEntry;
use crate::contract::{Network, Surfaces};
use crate::outside::Provenance;
use crate::text::Span;
use crate::words::words;
use crate::{Digest, Gate, Rate, Risk, SideEffect, Surface};

/// The version of the format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// Everything that an application lets agents reach, and under which rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of this format.
    #[schemars(range(min = 1, max = FORMAT))]
    pub format: u32,
    /// The bounds and expiries of the whole application.
    pub settings: Settings,
    /// The policies that apply to every capability, by name.
    pub policies: Vec<PolicyEntry>,
    /// The capabilities, by id.
    pub capabilities: Vec<Entry>,
    /// The views, by id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub views: Vec<ViewEntry>,
}

/// The bounds and expiries of a whole application.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The role that may decide a review. Without one, a review denies.
    pub reviewers: Option<String>,
    /// The rate of model-driven calls, per actor and process.
    pub rate_limit: RateEntry,
    /// How many model-driven calls one actor may have running in one process.
    pub concurrency_limit: Option<u32>,
    /// The largest arguments, in bytes of JSON.
    pub max_input_bytes: u64,
    /// The deepest nesting in arguments.
    pub max_input_depth: u64,
    /// The largest result of a capability that sets no limit of its own.
    pub max_output_bytes: u64,
    /// The time for a call of a capability that sets none of its own.
    pub timeout_ms: u64,
    /// How long a confirmation lasts.
    pub confirm_expiry_ms: u64,
    /// How long a review lasts.
    pub review_expiry_ms: u64,
    /// How many approvals one actor may have waiting.
    pub max_pending_approvals: u64,
    /// How long an idempotency key keeps its result.
    pub idempotency_window_ms: u64,
    /// How many sessions one actor may have open in one process.
    pub max_sessions: u64,
    /// How many views one session may have mounted.
    pub max_mounts: u64,
    /// Why a remote MCP client is trusted to confirm in its own form, if it is.
    pub trust_remote_confirmation: Option<String>,
}

/// One capability: its contract, and the rules attached to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    /// The audit identity and policy key.
    pub id: String,
    /// A name for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The author's version of the contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// What the model reads.
    pub description: String,
    /// What a call does to the world.
    pub side_effect: SideEffect,
    /// How much harm a wrong call can do.
    pub risk: Risk,
    /// Where it can be reached.
    pub expose: Surfaces,
    /// The least gate on a call from each of those surfaces. Policies and budgets can raise it.
    pub gates: BTreeMap<Surface, Gate>,
    /// The gate that the declaration asks for on model-driven calls, beyond the default.
    pub approval: Gate,
    /// Why the default gate is waived, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ungated: Option<String>,
    /// The scope tokens of discovery.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Its declared reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// Whether it declares that it may use the network.
    pub network: Network,
    /// The line in approvals and the audit, with input fields in braces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Whether it has domain rules that run before anyone is asked.
    pub validates: bool,
    /// Whether it has a preview for approvers.
    pub previews: bool,
    /// Whether running it twice does no more than running it once.
    pub idempotent: bool,
    /// The input field that holds an idempotency key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// How many times a failed run is tried again.
    pub retry: u32,
    /// Its own time limit, in place of the application's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// Its own limit on results, in place of the application's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_bytes: Option<u64>,
    /// Where it comes from, if the application did not write it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outside: Option<Provenance>,
    /// The policies attached to it alone, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policies: Vec<PolicyEntry>,
    /// Its own rates, per actor and process. All of them hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rate_limits: Vec<RateEntry>,
    /// How many calls of it one actor may have running in one process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency_limit: Option<u32>,
    /// The budgets that its calls draw on, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<BudgetEntry>,
    /// The JSON Schema of what it accepts. `"x-secret": true` marks a secret field.
    pub input: Value,
    /// The JSON Schema of what it returns. Models never see a field marked `"x-secret": true`.
    pub output: Value,
    /// The definition hash, which approvals and audit records name. It covers the declaration and both schemas.
    pub hash: Digest,
}

/// A policy that exists. Its code is opaque, so nothing here says what it decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PolicyEntry {
    /// Its name in the audit.
    pub name: String,
    /// The version that its author gives its code.
    pub version: String,
    /// What it is asked.
    pub kind: PolicyKind,
    /// The values that its author says the code depends on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub thresholds: BTreeMap<String, Value>,
}

words! {
    /// What a policy is asked.
    #[non_exhaustive]
    pub enum PolicyKind {
        /// Whether to hide a capability from an actor.
        Hide = "hide",
        /// Whether to allow, gate or deny a call.
        Verdict = "verdict",
    }
}

/// A burst of calls, refilled evenly over a period.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RateEntry {
    /// How many calls.
    pub calls: u32,
    /// In how long.
    pub period_ms: u64,
}

/// A cap on the sum of an input amount, per actor. Budgets of one name share one total.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BudgetEntry {
    /// The name of the total.
    pub name: String,
    /// The input field that is counted.
    pub field: String,
    /// The largest sum.
    pub limit: u64,
    /// The rolling window that the sum is taken over.
    pub window_ms: u64,
    /// What happens to a call that would pass the limit.
    pub then: Overrun,
}

words! {
    /// What happens to a call that would pass a budget, from the mildest to the strictest.
    pub enum Overrun {
        /// The requester must confirm it.
        Confirm = "confirm",
        /// A reviewer must approve it.
        Review = "review",
        /// It does not run.
        Deny = "deny",
    }
}

impl Manifest {
    /// The bytes of a snapshot. The same source always gives the same bytes.
    pub fn to_json(&self) -> String {
        // Every key is a string and every number is finite, so this cannot fail.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// The capability called `id`.
    pub fn capability(&self, id: &str) -> Option<&Entry> {
        self.capabilities.iter().find(|entry| entry.id == id)
    }

    /// Whether any policy exists. If one does, a call can meet more than its recorded gate.
    #[doc(hidden)]
    pub fn has_policies(&self) -> bool {
        !self.policies.is_empty()
            || self.capabilities.iter().any(|entry| !entry.policies.is_empty())
    }

    /// Every policy that has a say about `entry`.
    #[doc(hidden)]
    pub fn policies_on<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a PolicyEntry> {
        self.policies.iter().chain(&entry.policies)
    }
}

impl fmt::Display for PolicyEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, version {}", self.name, self.kind, self.version)?;
        self.thresholds.iter().try_for_each(|(name, value)| write!(f, ", {name} = {value}"))?;
        f.write_str(")")
    }
}

impl fmt::Display for RateEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Rate::new(self.calls, Duration::from_millis(self.period_ms)).fmt(f)
    }
}

impl fmt::Display for BudgetEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, field, limit, window_ms, then } = self;
        write!(
            f,
            "{name} (at most {limit} of {field} in {}, then {then})",
            Span(Duration::from_millis(*window_ms))
        )
    }
}
