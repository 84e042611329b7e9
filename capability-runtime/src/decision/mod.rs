//! The decision: pure and synchronous, over facts that the call path has already gathered.

use std::sync::Arc;

use crate::approval::{Approval, Preview, Status};
use crate::audit::{PolicyName, PolicyRuling, Ruling};
use crate::call::Failure;
use crate::contract::Terms;
use crate::{ActorKind, Code, Gate, Stage, Surface, Verdict};

/// What one policy or budget said. Only those with something to say against a call make one.
#[derive(Clone, Debug)]
pub(crate) struct Objection {
    pub(crate) by: Arc<PolicyName>,
    pub(crate) demand: Demand,
    /// The caller may read this.
    pub(crate) reason: String,
}

/// What an objection asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    Gate(Gate),
    Deny(Code),
    /// The policy gave no verdict.
    Failed,
}

impl Objection {
    /// `verdict` is `None` when the policy failed, panicked or ran out of time.
    pub(crate) fn of(by: &Arc<PolicyName>, verdict: Option<Verdict>) -> Option<Self> {
        let (demand, reason) = match verdict {
            Some(Verdict::Allow) => return None,
            Some(Verdict::Confirm(reason)) => (Demand::Gate(Gate::Confirm), reason),
            Some(Verdict::Review(reason)) => (Demand::Gate(Gate::Review), reason),
            Some(Verdict::Deny(reason)) => (Demand::Deny(Code::PolicyDenied), reason),
            None => {
                (Demand::Failed, "A policy could not be checked, so the call is denied.".to_owned())
            }
        };
        Some(Self { by: Arc::clone(by), demand, reason })
    }

    /// What the audit keeps of a policy's answer.
    pub(crate) fn ruling(by: &Arc<PolicyName>, objection: Option<&Self>) -> PolicyRuling {
        let verdict = match objection.map(|objection| objection.demand) {
            None | Some(Demand::Gate(Gate::None)) => Ruling::Allow,
            Some(Demand::Gate(Gate::Confirm)) => Ruling::Confirm,
            Some(Demand::Gate(Gate::Review)) => Ruling::Review,
            Some(Demand::Deny(_)) => Ruling::Deny,
            Some(Demand::Failed) => Ruling::Error,
        };
        PolicyRuling { policy: Arc::clone(by), verdict }
    }
}

/// Everything that the gate depends on.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub(crate) terms: &'a Terms,
    pub(crate) surface: Surface,
    pub(crate) requester: ActorKind,
    pub(crate) has_reviewers: bool,
    pub(crate) objections: &'a [Objection],
}

/// The gate that a call must pass. Only [`decide`] makes one, so holding it shows that nothing denied the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Required(Gate);

impl Required {
    pub(crate) fn gate(self) -> Gate {
        self.0
    }

    /// A requirement can be raised, never lowered.
    pub(crate) fn at_least(self, gate: Gate) -> Self {
        Self(self.0.max(gate))
    }
}

/// Any denial denies. Otherwise the strongest gate holds, and one that no one could pass denies.
pub(crate) fn decide(facts: Facts<'_>) -> Result<Required, Failure> {
    let mut gate = facts.terms.gate(facts.surface);
    for objection in facts.objections {
        let code = match objection.demand {
            Demand::Gate(demanded) => {
                gate = gate.max(demanded);
                continue;
            }
            Demand::Deny(code) => code,
            Demand::Failed => Code::PolicyDenied,
        };
        return Err(Failure::new(
            code,
            Stage::Policy,
            format!("{} ({})", objection.reason, objection.by.name),
        ));
    }
    // A program has no person behind it who could confirm.
    if gate == Gate::Confirm && facts.requester != ActorKind::User {
        gate = Gate::Review;
    }
    if gate == Gate::Review && !facts.has_reviewers {
        let message = "This call needs a review, and the application names no `reviewers`.";
        return Err(Failure::new(Code::PolicyDenied, Stage::Policy, message));
    }
    Ok(Required(gate))
}

/// The right to run one call. Only [`admit`] makes one, and execution consumes it.
#[derive(Debug)]
pub(crate) struct Permit {
    approval: Option<Box<Approval>>,
}

impl Permit {
    /// The approval that the run must use up.
    pub(crate) fn approval(&self) -> Option<&Approval> {
        self.approval.as_deref()
    }
}

/// What happens to a call that nothing denied.
#[derive(Debug)]
pub(crate) enum Admission {
    Run(Permit),
    Ask(Gate),
    Wait(Box<Approval>),
    /// The approval does not cover the call as it now stands.
    Void(Box<Approval>),
}

/// Weighs the call's open approval, if it has one, against what is required now and what a person would see now.
pub(crate) fn admit(
    required: Required,
    open: Option<Box<Approval>>,
    preview: Option<&Preview>,
    over_budgets: &[String],
) -> Admission {
    let Some(approval) = open else {
        return match required.gate() {
            Gate::None => Admission::Run(Permit { approval: None }),
            gate => Admission::Ask(gate),
        };
    };
    let shown = approval.proposal().preview.as_ref().map(|shown| &shown.revision);
    let covers = approval.gate >= required.gate()
        && shown == preview.map(|now| &now.revision)
        && over_budgets.iter().all(|budget| approval.over_budgets.contains(budget));
    match approval.status {
        Status::Approved if covers => Admission::Run(Permit { approval: Some(approval) }),
        Status::Pending if covers => Admission::Wait(approval),
        _ => Admission::Void(approval),
    }
}

#[cfg(test)]
mod tests;
