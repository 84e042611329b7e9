//! The `domain` and `approval` stages: the capability's own rules, then a person.

use super::history::History;
use super::path::Detour;
use super::trail::Trail;
use super::{CallError, Failure, Waiting};
use crate::approval::{Approval, ApprovalId, Preview, Proposal, Status};
use crate::audit::Event;
use crate::catalogue::Entry;
use crate::decision::{Objection, Required};
use crate::handler::Input;
use crate::store::operations::Requested;
use crate::{Code, Gate, Stage, clock, contain, schema};

pub(crate) async fn validate(
    entry: &Entry,
    input: &Input,
    trail: &mut Trail,
) -> Result<(), Failure> {
    trail.stage = Stage::Domain;
    let Some(rules) = contain::now(|| Ok(entry.handler.validate(input, &trail.call)))
        .map_err(|panic| trail.explain(panic))?
    else {
        return Ok(());
    };
    contain::later(rules).await.map_err(|error| trail.explain(error))
}

/// What a person would be shown now, if the call involves one.
pub(crate) async fn preview(
    entry: &Entry,
    input: &Input,
    required: Required,
    has_approval: bool,
    trail: &mut Trail,
) -> Result<Option<Preview>, Failure> {
    trail.stage = Stage::Approval;
    if required.gate() == Gate::None && !has_approval {
        return Ok(None);
    }
    let preview = async {
        futures_util::future::OptionFuture::from(entry.handler.preview(input, &trail.call))
            .await
            .transpose()
    };
    contain::later(preview).await.map_err(|error| trail.explain(error))
}

pub(crate) fn proposal(entry: &Entry, arguments: &str, preview: Option<Preview>) -> Proposal {
    let arguments = schema::canonical(arguments);
    let shown = entry.contract.input().mask(&arguments).to_string();
    let terms = entry.contract.terms();
    let first_sentence = || {
        terms
            .description
            .lines()
            .next()
            .and_then(|line| line.split(". ").next())
            .unwrap_or(&terms.id)
    };
    let summary = match &entry.summary {
        Some(summary) => summary.render(&shown),
        None => {
            terms.title.as_deref().unwrap_or_else(first_sentence).trim_end_matches('.').to_owned()
        }
    };
    Proposal { arguments, shown, summary, preview }
}

/// Stores a request for approval, together with the call's record.
pub(crate) async fn ask(
    entry: &Entry,
    gate: Gate,
    requested: Proposal,
    objections: Vec<Objection>,
    over_budgets: Vec<String>,
    history: &History,
    trail: &mut Trail,
) -> Detour {
    let core = trail.call.core().clone();
    let settings = &core.catalogue.settings;
    let (Some(identity), Some(mut record)) = (history.identity(), trail.snapshot(Event::Waiting))
    else {
        return trail.explain("a gated call has no identity or no record".into()).into();
    };
    let lasts = if gate == Gate::Review { settings.review_expiry } else { settings.confirm_expiry };
    let approval = Approval {
        id: ApprovalId::random(),
        capability: entry.id.to_string(),
        definition: entry.contract.hash(),
        requester: trail.call.actor().clone(),
        surface: trail.call.surface(),
        gate,
        reasons: objections.into_iter().map(|objection| objection.reason).collect(),
        over_budgets,
        requested,
        edited: None,
        status: Status::Pending,
        decided: None,
        requested_by_call: trail.call.id(),
        used_by_call: None,
        created_at: record.at,
        expires_at: clock::after(record.at, lasts),
        fingerprint: identity.fingerprint,
        key: identity.key,
        reply: None,
        delivered: false,
    };
    record.approval_id = Some(approval.id.clone());
    record.summary = Some(approval.requested.summary.clone());
    let most = settings.max_pending_approvals;
    match core.store.request_approval(approval.clone(), record, most).await {
        Ok(Requested::Created) => {
            trail.discard();
            let waiting = wait(&approval, trail);
            // No subscriber is not an error.
            let _ = core.requested.send(approval);
            waiting
        }
        Ok(Requested::Raced) => Detour::Again,
        Ok(Requested::TooMany) => trail
            .fail(
                Code::RateLimited,
                format!("Too many calls wait for approval: `max_pending_approvals` is {most}."),
            )
            .into(),
        Err(error) => trail.store_failed(&error).into(),
    }
}

/// Tells the caller that the call waits, and what to do about it.
pub(crate) fn wait(approval: &Approval, trail: &Trail) -> Detour {
    let core = trail.call.core();
    let word = |wording: &Option<crate::runtime::Wording>| {
        contain::now(|| Ok(wording.as_ref().map(|word| word(&approval.id))))
            .inspect_err(|panic| trail.log(panic))
            .ok()
            .flatten()
    };
    let (url, instruction) = (word(&core.approval_link), word(&core.approval_instruction));
    let who = if approval.gate == Gate::Review {
        "A reviewer must approve"
    } else {
        "The user must confirm"
    };
    let mut message =
        format!("{who} this call, and it has not run. You cannot approve it yourself.");
    message.extend(url.iter().map(|url| format!(" They can decide at {url} .")));
    message.extend(instruction.iter().map(|instruction| format!(" {instruction}")));
    message.push_str(" Once they have decided, repeat the call with the same arguments.");
    if trail.call.target().is_some() {
        message.push_str(" If the screen shows something else by then, that is another call.");
    }
    Detour::Answer(Err(CallError::ApprovalRequired(Box::new(Waiting {
        approval_id: approval.id.clone(),
        gate: approval.gate,
        summary: approval.proposal().summary.clone(),
        expires_at: approval.expires_at,
        message,
        url,
    }))))
}
