//! Everything that a declaration says, apart from its types.

use std::time::Duration;

use super::{Gate, Network, Risk, SideEffect, Surface, Surfaces};
use crate::outside::Provenance;

/// The values of a `#[capability]` attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terms {
    /// The audit identity, manifest key and policy key.
    pub id: String,
    /// A name for people.
    pub title: Option<String>,
    /// The author's version of the contract.
    pub version: Option<String>,
    /// What the model reads.
    pub description: String,
    /// What a call does to the world.
    pub side_effect: SideEffect,
    /// How much harm a wrong call can do.
    pub risk: Risk,
    /// Where it can be reached.
    pub expose: Surfaces,
    /// The scope tokens of discovery.
    pub tags: Vec<String>,
    /// Its declared reach.
    pub scope: Option<String>,
    /// Whether it may use the network.
    pub network: Network,
    /// The least gate on a model-driven call, where that is above the default.
    pub approval: Gate,
    /// Why the default gate is waived.
    pub ungated: Option<String>,
    /// The line in approvals and the audit, with input fields in braces.
    pub summary: Option<String>,
    /// Whether it has domain rules that run before anyone is asked.
    pub validates: bool,
    /// Whether it has a preview for approvers.
    pub previews: bool,
    /// Its own time limit, in place of the application's.
    pub timeout: Option<Duration>,
    /// Whether running it twice does no more than running it once.
    pub idempotent: bool,
    /// The input field that holds an idempotency key.
    pub idempotency_key: Option<String>,
    /// How many times a failed run is tried again.
    pub retry: u32,
    /// Its own limit on results, in place of the application's.
    pub max_output_bytes: Option<usize>,
    /// Where it comes from, if the application did not write it.
    pub outside: Option<Provenance>,
}

impl Terms {
    /// Terms with only what is required. They are exposed nowhere.
    #[doc(hidden)]
    pub fn new(
        id: impl Into<String>,
        description: impl Into<String>,
        side_effect: SideEffect,
        risk: Risk,
    ) -> Self {
        Self {
            id: id.into(),
            title: None,
            version: None,
            description: description.into(),
            side_effect,
            risk,
            expose: Surfaces::new(),
            tags: Vec::new(),
            scope: None,
            network: Network::Allowed,
            approval: Gate::None,
            ungated: None,
            summary: None,
            validates: false,
            previews: false,
            timeout: None,
            idempotent: false,
            idempotency_key: None,
            retry: 0,
            max_output_bytes: None,
            outside: None,
        }
    }

    /// The gate that these terms put on a call from `surface`. Policies and budgets can only raise it.
    pub fn gate(&self, surface: Surface) -> Gate {
        if !surface.is_model_driven() || self.ungated.is_some() {
            return Gate::None;
        }
        let default = match (self.risk, self.side_effect) {
            (Risk::Critical, _) => Gate::Review,
            (Risk::High, _) | (_, SideEffect::Destructive | SideEffect::External) => Gate::Confirm,
            _ => Gate::None,
        };
        default.max(self.approval)
    }
}
