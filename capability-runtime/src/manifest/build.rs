//! Between the declarations and the manifest, both ways.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::format::{
    BudgetEntry, Entry, FORMAT, Manifest, Overrun, PolicyEntry, PolicyKind, RateEntry, Settings,
};
use crate::catalogue::{self, Catalogue, Charge};
use crate::contract::{Route, Terms, definition_hash};
use crate::governance::{self, Logic, Rule};
use crate::schema::{InputSchema, OutputSchema, SchemaError};
use crate::{Budget, BuildError, Contract, Gate, Governance, Rate};

impl Manifest {
    /// Reads what `governance` declares. It runs no policy and needs no state or store.
    ///
    /// It fails where building a runtime would fail on the declarations.
    pub fn of(governance: Governance) -> Result<Self, BuildError> {
        let catalogue = Catalogue::build(governance)?;
        Ok(Self::of_entries(&catalogue, &catalogue.entries))
    }

    /// The manifest of `catalogue`, with only these of its capabilities.
    pub(crate) fn of_entries(catalogue: &Catalogue, entries: &[Arc<catalogue::Entry>]) -> Self {
        let global = catalogue.rules.iter().filter(|rule| rule.capability.is_none());
        Self {
            format: FORMAT,
            settings: settings(catalogue.settings.clone()),
            policies: global.map(|rule| policy(rule)).collect(),
            capabilities: entries.iter().map(|governed| entry(governed)).collect(),
            views: catalogue.views.all.iter().map(|view| super::views::entry(view)).collect(),
        }
    }
}

fn settings(settings: governance::Settings) -> Settings {
    // No `..`, here or below: a new setting or term does not compile until the manifest shows it.
    let governance::Settings {
        reviewers,
        rate_limit,
        concurrency_limit,
        max_input_bytes,
        max_input_depth,
        max_output_bytes,
        timeout,
        confirm_expiry,
        review_expiry,
        max_pending_approvals,
        idempotency_window,
        max_sessions,
        max_mounts,
        trust_remote_confirmation,
    } = settings;
    Settings {
        reviewers,
        rate_limit: rate(rate_limit),
        concurrency_limit,
        max_input_bytes: max_input_bytes as u64,
        max_input_depth: max_input_depth as u64,
        max_output_bytes: max_output_bytes as u64,
        timeout_ms: millis(timeout),
        confirm_expiry_ms: millis(confirm_expiry),
        review_expiry_ms: millis(review_expiry),
        max_pending_approvals: max_pending_approvals as u64,
        idempotency_window_ms: millis(idempotency_window),
        max_sessions: max_sessions as u64,
        max_mounts: max_mounts as u64,
        trust_remote_confirmation,
    }
}

fn entry(governed: &catalogue::Entry) -> Entry {
    let contract = &governed.contract;
    let Terms {
        id,
        title,
        version,
        description,
        side_effect,
        risk,
        expose,
        tags,
        scope,
        network,
        approval,
        ungated,
        summary,
        validates,
        previews,
        timeout,
        idempotent,
        idempotency_key,
        retry,
        max_output_bytes,
        outside,
    } = contract.terms().clone();
    let mut rate_limits: Vec<_> = governed.limiter.rates.iter().copied().map(rate).collect();
    rate_limits.sort();
    Entry {
        id,
        title,
        version,
        description,
        side_effect,
        risk,
        gates: expose.iter().map(|&surface| (surface, contract.terms().gate(surface))).collect(),
        expose,
        approval,
        ungated,
        tags,
        scope,
        network,
        summary,
        validates,
        previews,
        idempotent,
        idempotency_key,
        retry,
        timeout_ms: timeout.map(millis),
        max_output_bytes: max_output_bytes.map(|bytes| bytes as u64),
        outside,
        policies: governed
            .rules
            .iter()
            .filter(|rule| rule.capability.is_some())
            .map(|rule| policy(rule))
            .collect(),
        rate_limits,
        concurrency_limit: governed.limiter.concurrency,
        budgets: governed.charges.iter().map(budget).collect(),
        input: sorted(contract.input().stable()),
        output: sorted(contract.output().stable()),
        hash: contract.hash(),
    }
}

fn policy(rule: &Rule) -> PolicyEntry {
    let governance::Policy { name, thresholds } = &rule.policy;
    PolicyEntry {
        name: name.name.clone(),
        version: name.version.clone(),
        kind: match rule.logic {
            Logic::Hide(_) => PolicyKind::Hide,
            Logic::Sync(_) | Logic::Async(_) => PolicyKind::Verdict,
        },
        thresholds: thresholds.iter().map(|(name, value)| (name.clone(), sorted(value))).collect(),
    }
}

fn budget(charge: &Charge) -> BudgetEntry {
    let Budget { name, limit, window, then } = charge.budget.clone();
    let then = match then {
        None => Overrun::Deny,
        Some(Gate::Review) => Overrun::Review,
        Some(Gate::Confirm | Gate::None) => Overrun::Confirm,
    };
    BudgetEntry { name, field: charge.field.clone(), limit, window_ms: millis(window), then }
}

fn rate(Rate { calls, period }: Rate) -> RateEntry {
    RateEntry { calls, period_ms: millis(period) }
}

fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

/// Key order would otherwise depend on whether any dependency turns on serde_json's `preserve_order`.
fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}

impl Entry {
    pub(crate) fn of(governed: &catalogue::Entry) -> Self {
        entry(governed)
    }

    /// The contract that this entry records, for code that presents contracts, such as a surface's tool list.
    ///
    /// Its schemas lack the defaults that manifests leave out. It has no code, so nothing can call it.
    #[doc(hidden)]
    pub fn to_contract(&self) -> Result<Contract, Vec<SchemaError>> {
        let (input, output) = (
            InputSchema::as_recorded(self.input.clone())?,
            OutputSchema::from_json(self.output.clone())?,
        );
        Ok(Contract::new(self.terms(), input, output))
    }

    /// Whether `surface` offers it as a tool. An operation on a fallback route is never offered.
    #[doc(hidden)]
    pub fn is_listed_on(&self, surface: crate::Surface) -> bool {
        self.expose.contains(&surface) && Route::of(&self.id) == Route::Structured
    }

    /// False if the file was edited after it was written.
    pub(crate) fn matches_its_hash(&self) -> bool {
        definition_hash(&self.terms(), &self.input, &self.output) == self.hash
    }

    fn terms(&self) -> Terms {
        Terms {
            id: self.id.clone(),
            title: self.title.clone(),
            version: self.version.clone(),
            description: self.description.clone(),
            side_effect: self.side_effect,
            risk: self.risk,
            expose: self.expose.clone(),
            tags: self.tags.clone(),
            scope: self.scope.clone(),
            network: self.network,
            approval: self.approval,
            ungated: self.ungated.clone(),
            summary: self.summary.clone(),
            validates: self.validates,
            previews: self.previews,
            timeout: self.timeout_ms.map(Duration::from_millis),
            idempotent: self.idempotent,
            idempotency_key: self.idempotency_key.clone(),
            retry: self.retry,
            outside: self.outside.clone(),
            max_output_bytes: self
                .max_output_bytes
                .map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX)),
        }
    }
}

impl crate::Runtime {
    /// Everything that it governs, as `cargo capability` would export it.
    pub fn manifest(&self) -> Manifest {
        Manifest::of_entries(&self.0.catalogue, &self.0.catalogue.entries)
    }
}
