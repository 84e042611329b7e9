//! One capability, with everything that governs it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::summary::Summary;
use crate::audit::PolicyName;
use crate::call::limiter::Limiter;
use crate::contract::Contract;
use crate::governance::{Budget, Logic, Rule, Settings};
use crate::handler::Handler;
use crate::outside::Link;
use crate::state::StateType;
use crate::{Actor, Surface, fields, log};

/// A contract, its code, and the rules that apply to it.
pub(crate) struct Entry {
    pub(crate) id: Arc<str>,
    pub(crate) contract: Contract,
    pub(crate) handler: Box<dyn Handler>,
    /// Its tie to the origin that runs it, if it comes from outside.
    pub(crate) link: Option<Arc<Link>>,
    pub(crate) states: Vec<StateType>,
    pub(crate) summary: Option<Summary>,
    /// Global and attached policies together, by name, so that no answer depends on the order of declaration.
    pub(crate) rules: Vec<Arc<Rule>>,
    pub(crate) limiter: Arc<Limiter>,
    pub(crate) charges: Vec<Charge>,
    pub(crate) timeout: Duration,
    pub(crate) max_output_bytes: usize,
}

/// Why an actor cannot reach a capability. The caller cannot tell the first two from an unknown one.
pub(crate) enum Unreachable<'a> {
    Unexposed,
    HiddenBy(&'a Arc<PolicyName>),
    /// The actor may know of it, and is told why it cannot run now.
    Withdrawn(&'static str),
}

impl Entry {
    /// An entry with no rules yet, or what is wrong with the fields that its terms name.
    pub(crate) fn new(
        contract: Contract,
        handler: Box<dyn Handler>,
        settings: &Settings,
    ) -> Result<Self, String> {
        let terms = contract.terms();
        let summary = terms
            .summary
            .as_deref()
            .map(|line| Summary::parse(line, contract.input()))
            .transpose()?;
        if let Some(field) = terms
            .idempotency_key
            .as_deref()
            .filter(|field| contract.input().property(field).is_none())
        {
            return Err(format!(
                "`idempotency_key` names `{field}`, which is not a property of the input"
            ));
        }
        Ok(Self {
            id: terms.id.as_str().into(),
            timeout: terms.timeout.unwrap_or(settings.timeout),
            max_output_bytes: terms.max_output_bytes.unwrap_or(settings.max_output_bytes),
            contract,
            handler,
            link: None,
            states: Vec::new(),
            summary,
            rules: Vec::new(),
            limiter: Arc::default(),
            charges: Vec::new(),
        })
    }

    /// Exposure, then hiding. Listing, calling and resuming all ask this, afresh each time.
    pub(crate) fn reach(&self, actor: &Actor, surface: Surface) -> Result<(), Unreachable<'_>> {
        if !self.contract.is_exposed_on(surface) {
            return Err(Unreachable::Unexposed);
        }
        for rule in &self.rules {
            let Logic::Hide(hides) = &rule.logic else { continue };
            let hidden =
                crate::contain::now(|| Ok(hides(actor, &self.contract))).unwrap_or_else(|panic| {
                    log::error(format_args!(
                        "policy {} hides {} because it failed: {panic}",
                        rule.policy.name.name, self.id
                    ));
                    true
                });
            if hidden {
                return Err(Unreachable::HiddenBy(&rule.policy.name));
            }
        }
        self.link
            .as_ref()
            .map_or(Ok(()), |link| link.executor().map(drop).map_err(Unreachable::Withdrawn))
    }
}

/// An input field that counts against a budget.
pub(crate) struct Charge {
    pub(crate) field: String,
    pub(crate) budget: Budget,
    /// What the audit calls the budget. Its version is its limit and window.
    pub(crate) name: Arc<PolicyName>,
}

impl Charge {
    /// The field must be required: an amount that a default fills in would be spent and never counted.
    pub(crate) fn new(field: String, budget: Budget, contract: &Contract) -> Result<Self, String> {
        let schema = field.split('.').try_fold(contract.input().json(), |object, name| {
            let required = object.get("required")?.as_array()?.iter().any(|listed| listed == name);
            object.get("properties")?.get(name).filter(|_| required)
        });
        if schema.and_then(|schema| schema.get("type")).and_then(Value::as_str) != Some("integer") {
            return Err(format!(
                "budget {:?} counts `{field}`, which is not a required integer in the input; count whole units, such as cents",
                budget.name
            ));
        }
        let version = format!("{}/{}s", budget.limit, budget.window.as_secs());
        Ok(Self {
            name: Arc::new(PolicyName { name: budget.name.clone(), version }),
            field,
            budget,
        })
    }

    /// The amount in validated arguments. One that cannot be read counts as the most that a store can hold.
    pub(crate) fn amount(&self, arguments: &str) -> u64 {
        const MOST: u64 = i64::MAX.unsigned_abs();
        let amount = self.field.split('.').try_fold(arguments, fields::get);
        amount
            .and_then(|digits| digits.trim_start_matches('-').parse().ok())
            .map_or(MOST, |amount: u64| amount.min(MOST))
    }
}
