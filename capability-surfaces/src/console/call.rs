//! The page of one call.

use std::sync::Arc;

use askama::Template;
use axum::http::StatusCode;
use capability_runtime::CallId;
use capability_runtime::approval::{Approval, ApprovalError};
use capability_runtime::audit::{AuditQuery, Event, Record};
use capability_runtime::contract::Route;
use capability_runtime::manifest::{Change, Class};
use capability_runtime::trace::{Definition, Offer, Trace};

use super::catalogue::Terms;
use super::form::Fields;
use super::json::Json;
use super::page::{Page, Problem};
use super::parts::{Facts, Pill, Remark, Remarks, Tone};
use super::recent::{Calls, OUTCOMES, Recent};
use super::timeline::{Arguments, Diagnosis, Evidence, Timeline};
use super::visit::{Operator, Visit};
use super::wording::{between, count, instant, plain};

const MOST_OF_A_RUN: usize = 50;

/// A call, as the audit, the approvals and the buffer of traces have it.
pub(super) struct Story {
    record: Record,
    trace: Option<Arc<Trace>>,
    approval: Option<Approval>,
}

impl Story {
    pub(super) async fn read(visit: &Visit, id: CallId) -> Result<Self, Problem> {
        let query = AuditQuery { call_id: Some(id), ..AuditQuery::default() };
        let page = visit.runtime().store().audit().query(query).await;
        let entries = page.map_err(|error| visit.unavailable(error))?.entries;
        let mut records =
            entries.into_iter().map(|it| it.record).filter(|it| OUTCOMES.contains(&it.event));
        let mut record = records.next().ok_or_else(|| unknown(visit))?;
        // An operator's finding is recorded in their own name.
        if let Some(started) = records.next().filter(|_| record.event == Event::Resolved) {
            (record.actor, record.policies) = (started.actor, started.policies);
        }
        let approval = match &record.approval_id {
            None => None,
            Some(id) => match visit.runtime().approvals().get(id).await {
                Err(ApprovalError::NotFound) => None,
                found => Some(found.map_err(|error| visit.unavailable(error))?),
            },
        };
        Ok(Self { record, trace: visit.site.traces.get(id), approval })
    }

    pub(super) fn evidence(&self) -> Evidence<'_> {
        Evidence {
            record: &self.record,
            trace: self.trace.as_deref(),
            approval: self.approval.as_ref(),
            rehearsal: None,
        }
    }

    pub(super) fn result(&self) -> Option<Json> {
        self.trace.as_ref()?.result.as_ref().map(Json::of)
    }
}

fn unknown(visit: &Visit) -> Problem {
    visit.problem(StatusCode::NOT_FOUND, "The audit has no call with this id.")
}

#[derive(Template)]
#[template(path = "call.html")]
struct Call<'a> {
    root: &'a str,
    capability: String,
    route: Route,
    outcome: Pill,
    summary: Option<String>,
    diagnosis: Diagnosis,
    timeline: Timeline,
    facts: Facts,
    offer: Option<Offered>,
    arguments: Option<Arguments>,
    result: Option<Json>,
    definition: Option<Met>,
    run: Option<Calls>,
}

struct Offered {
    text: String,
    tools: Vec<String>,
    more: usize,
}

/// The definition that the call met.
struct Met {
    terms: Terms,
    changes: Remarks,
}

pub(super) async fn show(Operator(visit): Operator) -> Page {
    let story = Story::read(&visit, visit.id.parse().map_err(|_| unknown(&visit))?).await?;
    let (record, evidence) = (&story.record, story.evidence());
    let definition = match record.definition {
        Some(hash) => {
            visit.runtime().definition(hash).await.map_err(|error| visit.unavailable(error))?
        }
        None => None,
    };
    let run = match &record.run {
        Some(run) => Some(neighbours(&visit, run, record.call_id).await?),
        None => None,
    };
    let page = Call {
        root: &visit.root,
        capability: plain(&record.capability),
        route: record.route,
        outcome: record.event.into(),
        summary: record.summary.as_deref().map(plain),
        diagnosis: evidence.diagnosis(),
        timeline: evidence.timeline(),
        facts: facts(&visit, &story, definition.as_ref()),
        offer: evidence.trace.and_then(|trace| trace.offer.as_ref()).map(|it| offered(it, record)),
        arguments: evidence.arguments(),
        result: story.result(),
        definition: definition.map(|it| Met {
            terms: Terms::of(&it.entry),
            changes: it.changes.iter().map(change).collect(),
        }),
        run,
    };
    Ok(visit.page("calls", &page.capability, &page))
}

/// The calls of a run around this one, in the order that they were made.
async fn neighbours(visit: &Visit, run: &str, call: CallId) -> Result<Calls, Problem> {
    let query = AuditQuery { run: Some(run.to_owned()), ..AuditQuery::default() };
    let recent = Recent::read(visit, query).await.map_err(|error| visit.unavailable(error))?;
    let place = recent.calls.iter().position(|it| it.record.call_id == call).unwrap_or_default();
    let around =
        recent.calls.iter().skip(place.saturating_sub(MOST_OF_A_RUN / 2)).take(MOST_OF_A_RUN);
    Ok(recent.table(visit, around.rev()))
}

fn facts(visit: &Visit, story: &Story, definition: Option<&Definition>) -> Facts {
    let Story { record, trace, approval } = story;
    let filter =
        |name, value: &str| (value.to_owned(), visit.search("calls", &Fields::of(name, value)));
    let other_call =
        |id: CallId, words| (id != record.call_id).then(|| (words, visit.link("calls", id)));
    let has_ended = record.event != Event::Started;
    Facts::default()
        .link("Actor", Some(filter("actor", record.actor.id())))
        .text("Chosen by", record.selector.as_ref())
        .text("Surface", record.surface)
        .text("Route", Some(record.route))
        .link("Run", record.run.as_deref().map(|run| filter("run", run)))
        .text("Origin", definition.map(|it| super::catalogue::origin(&it.entry)))
        .code("Registration", trace.as_ref().and_then(|trace| trace.registration.as_ref()))
        .text("Version", definition.and_then(|it| it.entry.version.as_ref()))
        .code("Definition", record.definition.map(|hash| format!("{hash:.16}")))
        .text("Effect", trace.as_ref().and_then(|trace| trace.effect.as_ref()))
        .link(
            "Asked by",
            approval.as_ref().and_then(|it| other_call(it.requested_by_call, "an earlier call")),
        )
        .link(
            "Run by",
            approval.as_ref().and_then(|it| other_call(it.used_by_call?, "another call")),
        )
        .link(
            "Approval",
            (approval.as_ref())
                .filter(|it| {
                    it.requester.id() == visit.actor.id()
                        || visit.runtime().approvals().may_decide(it, &visit.actor)
                })
                .map(|it| (it.status, visit.link("approvals", &it.id))),
        )
        .text("Started", Some(instant(record.started_at)))
        .text("Ended", has_ended.then(|| instant(record.at)))
        .text("Took", has_ended.then(|| between(record.started_at, record.at)))
        .code("Call id", Some(record.call_id))
}

fn offered(offer: &Offer, record: &Record) -> Offered {
    let (tools, age) = (count(offer.count, "tool"), between(offer.at, record.started_at));
    let among = if offer.has_tool { "This was one of them." } else { "This was not one of them." };
    Offered {
        text: format!("{tools}, listed {age} before the call. {among}"),
        tools: offer.tools.clone(),
        more: offer.count - offer.tools.len(),
    }
}

fn change(change: &Change) -> Remark {
    let tone = if change.class == Class::Neutral { Tone::Quiet } else { Tone::Refused };
    Remark {
        subject: String::new(),
        text: plain(&change.message),
        verdict: Some(Pill::new(tone, change.class)),
    }
}
