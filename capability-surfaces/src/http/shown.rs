//! Capabilities and approvals, as a page is told of them.

use capability_runtime::approval::{Approval, Decided, Proposal, Status};
use capability_runtime::{ApprovalId, Contract, Gate, Risk, SideEffect, Surface, Timestamp};
use serde::Serialize;
use serde_json::value::RawValue;

/// Enough to decide which buttons to draw. The schemas are in the exports.
#[derive(Serialize)]
pub(super) struct Listed<'a> {
    id: &'a str,
    title: Option<&'a str>,
    description: &'a str,
    side_effect: SideEffect,
    risk: Risk,
}

impl<'a> From<&'a Contract> for Listed<'a> {
    fn from(contract: &'a Contract) -> Self {
        Self {
            id: contract.id(),
            title: contract.terms().title.as_deref(),
            description: &contract.terms().description,
            side_effect: contract.side_effect(),
            risk: contract.risk(),
        }
    }
}

/// An approval without its arguments, which can be too large to list.
#[derive(Serialize)]
pub(super) struct Overview<'a> {
    id: &'a ApprovalId,
    capability: &'a str,
    requester: &'a str,
    surface: Surface,
    gate: Gate,
    status: Status,
    summary: &'a str,
    preview: Option<&'a str>,
    reasons: &'a [String],
    created_at: Timestamp,
    expires_at: Timestamp,
}

impl<'a> From<&'a Approval> for Overview<'a> {
    fn from(approval: &'a Approval) -> Self {
        let proposal = approval.proposal();
        Self {
            id: &approval.id,
            capability: &approval.capability,
            requester: approval.requester.id(),
            surface: approval.surface,
            gate: approval.gate,
            status: approval.status,
            summary: &proposal.summary,
            preview: proposal.preview.as_ref().map(|preview| preview.text.as_str()),
            reasons: &approval.reasons,
            created_at: approval.created_at,
            expires_at: approval.expires_at,
        }
    }
}

#[derive(Serialize)]
pub(super) struct Detail<'a> {
    #[serde(flatten)]
    overview: Overview<'a>,
    /// What would run. Null once it has been pruned.
    arguments: Option<&'a RawValue>,
    /// What was asked for, if the approver changed it.
    edited_from: Option<&'a RawValue>,
    decided: Option<&'a Decided>,
    may_decide: bool,
}

impl<'a> Detail<'a> {
    pub(super) fn new(approval: &'a Approval, is_decider: bool) -> Self {
        let masked = |proposal: &'a Proposal| serde_json::from_str(&proposal.shown).ok();
        Self {
            overview: approval.into(),
            arguments: masked(approval.proposal()),
            edited_from: approval.edited.as_ref().and_then(|_| masked(&approval.requested)),
            decided: approval.decided.as_ref(),
            may_decide: is_decider && approval.status == Status::Pending,
        }
    }
}
