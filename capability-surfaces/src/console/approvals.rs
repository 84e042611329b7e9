//! The inbox, and the page where a person decides. An approval exists only for its requester and its deciders.

use askama::Template;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse as _, Redirect, Response};
use capability_runtime::approval::{Approval, ApprovalError, ApprovalQuery, Decided, Status};
use capability_runtime::{Gate, Timestamp};

use super::json::Json;
use super::page::{Page, Problem};
use super::parts::{Facts, Pill, Remarks, Tone};
use super::visit::Visit;
use super::wording::{between, moment, plain, prose};

const INBOX_SIZE: usize = 100;
const OWN_REQUESTS: usize = 20;

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox {
    waiting: Vec<Item>,
    own: Vec<Item>,
}

struct Item {
    href: String,
    summary: String,
    preview: Option<String>,
    status: Pill,
    detail: String,
}

pub(super) async fn inbox(visit: Visit) -> Page {
    let (approvals, now) = (visit.runtime().approvals(), visit.runtime().now());
    let waiting =
        approvals.inbox(&visit.actor, INBOX_SIZE).await.map_err(|error| refuse(&visit, error))?;
    let query = ApprovalQuery {
        requester: Some(visit.actor.id().to_owned()),
        limit: OWN_REQUESTS,
        ..ApprovalQuery::default()
    };
    let mut own = approvals.list(query).await.map_err(|error| refuse(&visit, error))?;
    own.retain(|approval| waiting.iter().all(|listed| listed.id != approval.id));
    let item = |approval: &Approval| {
        let Approval { requester, surface, capability, status, gate, .. } = approval;
        let when = expiry(approval, now)
            .map_or_else(|| moment(approval.created_at), |left| format!("expires {left}"));
        Item {
            href: visit.link("approvals", &approval.id),
            summary: plain(&approval.proposal().summary),
            preview: approval.proposal().preview.as_ref().map(|preview| prose(&preview.text)),
            status: if *status == Status::Pending { (*gate).into() } else { (*status).into() },
            detail: plain(&format!("{capability} · {} on {surface} · {when}", requester.id())),
        }
    };
    let page =
        Inbox { waiting: waiting.iter().map(item).collect(), own: own.iter().map(item).collect() };
    Ok(visit.page("approvals", "Approvals", &page))
}

/// How long is left, while that matters.
fn expiry(approval: &Approval, now: Timestamp) -> Option<String> {
    let is_open = matches!(approval.status, Status::Pending | Status::Approved);
    is_open.then(|| format!("in {}", between(now, approval.expires_at)))
}

#[derive(Template)]
#[template(path = "approval.html")]
struct Decision<'a> {
    root: &'a str,
    href: String,
    summary: String,
    pills: Vec<Pill>,
    preview: Option<String>,
    reasons: Vec<String>,
    arguments: Json,
    /// What was asked for, if the approver changed it.
    requested: Option<Json>,
    facts: Facts,
    /// Where it stands, for someone who has nothing to decide.
    standing: Option<String>,
    editor: Option<Editor>,
    longest_reason: usize,
}

/// The form for other arguments. It takes the place of "Approve", which would ignore what was typed.
struct Editor {
    text: String,
    refusal: Option<(String, Remarks)>,
}

fn present(visit: &Visit, approval: &Approval, editor: Option<Editor>) -> Response {
    let (runtime, proposal) = (visit.runtime(), approval.proposal());
    let contract = runtime.contracts().find(|it| it.hash() == approval.definition);
    let mut pills = vec![approval.status.into()];
    pills.extend(
        contract
            .into_iter()
            .flat_map(|it| [it.risk().into(), Pill::new(Tone::Quiet, it.side_effect())]),
    );
    let json = |shown: &str| {
        if shown.is_empty() { Json::absent("They have been pruned.") } else { Json::new(shown) }
    };
    let expires = expiry(approval, runtime.now());
    let page = Decision {
        root: &visit.root,
        href: visit.link("approvals", &approval.id),
        summary: plain(&proposal.summary),
        pills,
        preview: proposal.preview.as_ref().map(|preview| prose(&preview.text)),
        reasons: approval.reasons.iter().map(|reason| plain(reason)).collect(),
        arguments: json(&proposal.shown),
        requested: approval.edited.as_ref().map(|_| json(&approval.requested.shown)),
        facts: Facts::default()
            .text(
                "Requester",
                Some(format_args!("{}, on {}", approval.requester.id(), approval.surface)),
            )
            .code("Capability", Some(&approval.capability))
            .text("Asked", Some(moment(approval.created_at)))
            .text(
                "Expires",
                expires.map(|left| format!("{left}, at {}", moment(approval.expires_at))),
            )
            .link(
                "Trace",
                visit.is_operator.then(|| {
                    ("the call that asked", visit.link("calls", approval.requested_by_call))
                }),
            ),
        standing: standing(visit, approval).as_deref().map(plain),
        editor,
        longest_reason: Decided::LONGEST_REASON,
    };
    visit.page("approvals", &page.summary, &page)
}

fn standing(visit: &Visit, approval: &Approval) -> Option<String> {
    let by = approval.decided.as_ref().map_or("", |decided| &decided.by);
    let approved = if approval.edited.is_some() { "Edited and approved" } else { "Approved" };
    Some(match approval.status {
        Status::Pending if visit.runtime().approvals().may_decide(approval, &visit.actor) => {
            return None;
        }
        Status::Pending if approval.gate == Gate::Review => {
            "It waits for a reviewer other than the requester.".to_owned()
        }
        Status::Pending => "It waits for the requester to confirm it.".to_owned(),
        Status::Approved => format!("{approved} by {by}. It runs once, when the call is repeated."),
        Status::Used => format!("{approved} by {by}, and used by the call."),
        Status::Rejected => {
            let reason = approval.decided.as_ref().and_then(|decided| decided.reason.as_deref());
            format!(
                "Rejected by {by}{}",
                reason.map_or_else(|| ".".to_owned(), |it| format!(": {it}"))
            )
        }
        Status::Void => {
            "What was shown no longer holds, so this approval cannot be used.".to_owned()
        }
        Status::Expired => "It expired without being used.".to_owned(),
    })
}

async fn named(visit: &Visit) -> Result<Approval, Problem> {
    let approvals = visit.runtime().approvals();
    approvals
        .get_for(&visit.id.as_str().into(), &visit.actor)
        .await
        .map_err(|error| refuse(visit, error))
}

pub(super) async fn show(visit: Visit) -> Page {
    Ok(present(&visit, &named(&visit).await?, None))
}

pub(super) async fn editor(visit: Visit) -> Page {
    let approval = named(&visit).await?;
    let text = Json::new(&approval.requested.shown).text();
    Ok(present(&visit, &approval, Some(Editor { text, refusal: None })))
}

pub(super) async fn approve(visit: Visit) -> Page {
    let id = named(&visit).await?.id;
    decided(&visit, visit.runtime().approvals().approve(&id, &visit.actor).await)
}

pub(super) async fn edit(visit: Visit, body: Body) -> Page {
    let (form, approval) = (visit.form(body).await?, named(&visit).await?);
    // Empty text would be read as `{}`, which is not what someone who cleared the box by mistake meant.
    let arguments =
        form.get("arguments").ok_or_else(|| visit.bad_request("`arguments` is empty."))?;
    match visit.runtime().approvals().edit(&approval.id, &visit.actor, arguments).await {
        Err(ApprovalError::EditRefused(failure)) => {
            let why = plain(&format!("Refused at {}: {}", failure.stage, failure.message));
            let editor = Editor {
                text: arguments.to_owned(),
                refusal: Some((why, failure.issues.iter().collect())),
            };
            Ok((StatusCode::UNPROCESSABLE_ENTITY, present(&visit, &approval, Some(editor)))
                .into_response())
        }
        outcome => decided(&visit, outcome),
    }
}

pub(super) async fn reject(visit: Visit, body: Body) -> Page {
    let (form, id) = (visit.form(body).await?, named(&visit).await?.id);
    let reason = form.text("reason").trim();
    if reason.chars().count() > Decided::LONGEST_REASON {
        return Err(visit.bad_request(format_args!(
            "The reason is longer than {} characters.",
            Decided::LONGEST_REASON
        )));
    }
    decided(&visit, visit.runtime().approvals().reject(&id, &visit.actor, reason).await)
}

/// It redirects, so that reloading the page does not send the decision again.
fn decided(visit: &Visit, outcome: Result<Approval, ApprovalError>) -> Page {
    let approval = outcome.map_err(|error| refuse(visit, error))?;
    Ok(Redirect::to(&visit.link("approvals", &approval.id)).into_response())
}

fn refuse(visit: &Visit, error: ApprovalError) -> Problem {
    match error {
        ApprovalError::NotFound => visit.problem(
            StatusCode::NOT_FOUND,
            "There is no such approval, or it is not yours to see.",
        ),
        ApprovalError::NotAllowed(_) => {
            visit.problem(StatusCode::FORBIDDEN, format_args!("You may not decide this: {error}."))
        }
        ApprovalError::Closed(status) => visit.problem(
            StatusCode::CONFLICT,
            format_args!("Nothing was changed: the approval is already {status}."),
        ),
        private => visit.unavailable(private),
    }
}
