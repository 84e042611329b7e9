//! The latest calls, read from the audit so that they outlast a restart and cover every replica.

use std::collections::{HashMap, HashSet};

use askama::Template;
use askama::filters::HtmlSafe;
use capability_runtime::audit::{AuditQuery, Entry, Event, Position, Record};
use capability_runtime::contract::Route;
use capability_runtime::trace::Fault;
use capability_runtime::{CallId, StoreError, text};

use super::form::Fields;
use super::parts::Pill;
use super::visit::Visit;
use super::wording::{between, clock, instant, plain};

/// How many records a page reads. It is what keeps its cost the same however long the audit grows.
pub(super) const WINDOW: usize = 1000;

/// The events that say where a call stands. The others are what people did.
pub(super) const OUTCOMES: [Event; 7] = [
    Event::Succeeded,
    Event::Waiting,
    Event::Refused,
    Event::Failed,
    Event::Replayed,
    Event::Started,
    Event::Resolved,
];

pub(super) struct Recent {
    /// One entry for each call, newest first.
    pub(super) calls: Vec<Entry>,
    /// What people decided about the calls that asked.
    decisions: HashMap<CallId, (Event, String)>,
    /// Where the records that were not read begin.
    pub(super) next: Option<Position>,
}

impl Recent {
    pub(super) async fn read(visit: &Visit, query: AuditQuery) -> Result<Self, StoreError> {
        let audit = visit.runtime().store().audit();
        let page = audit.query(AuditQuery { limit: WINDOW, ..query }).await?;
        // A call's end may lie on a newer page, or fail the filter, so only the store knows which are still open.
        let open: HashSet<_> =
            audit.unresolved().await?.iter().map(|call| call.record.call_id).collect();
        let (mut calls, mut decisions, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        for entry in page.entries {
            let Record { event, call_id, actor, .. } = &entry.record;
            if !OUTCOMES.contains(event) {
                decisions.insert(*call_id, (*event, plain(actor.id())));
            } else if (*event != Event::Started || open.contains(call_id)) && seen.insert(*call_id)
            {
                calls.push(entry);
            }
        }
        Ok(Self { calls, decisions, next: page.next })
    }

    pub(super) fn table<'a>(&self, visit: &Visit, calls: impl Iterator<Item = &'a Entry>) -> Calls {
        let now = visit.runtime().now();
        let row = |Entry { record, .. }: &Entry| {
            let decision = self.decisions.get(&record.call_id);
            let run = record.run.as_deref();
            Row {
                href: visit.link("calls", record.call_id),
                time: clock(record.started_at, now),
                moment: instant(record.started_at),
                capability: plain(&record.capability),
                route: Some(record.route).filter(|route| *route != Route::Structured),
                summary: record
                    .summary
                    .as_deref()
                    .map(plain)
                    .or_else(|| proposal(visit, record))
                    .unwrap_or_default(),
                outcome: decision.map_or(record.event, |(event, _)| *event).into(),
                cause: match (decision, Fault::of(record).zip(record.stage)) {
                    (Some((_, decider)), _) => format!("by {decider}"),
                    (None, Some((fault, stage))) if fault.as_str() == stage.as_str() => {
                        format!("at {stage}")
                    }
                    (None, Some((fault, stage))) => format!("{fault}, at {stage}"),
                    (None, None) if record.event == Event::Waiting => {
                        "a person to decide".to_owned()
                    }
                    (None, None) => String::new(),
                },
                actor: plain(record.actor.id()),
                way_in: [record.surface.map(|it| it.as_str()), record.selector.as_deref()]
                    .into_iter()
                    .flatten()
                    .map(plain)
                    .collect::<Vec<_>>()
                    .join(" · "),
                run: run.map(|run| (plain(run), visit.search("calls", &Fields::of("run", run)))),
                took: between(record.started_at, record.at),
            }
        };
        Calls { rows: calls.map(row).collect() }
    }
}

/// A fallback operation is named only for what it does, such as `click`, so its arguments must say to what.
fn proposal(visit: &Visit, record: &Record) -> Option<String> {
    let trace =
        (record.route != Route::Structured).then(|| visit.site.traces.get(record.call_id))??;
    Some(text::one_line(trace.proposed.text()?, 120))
}

/// A table of calls.
#[derive(Template)]
#[template(path = "calls.html")]
pub(super) struct Calls {
    pub(super) rows: Vec<Row>,
}

impl HtmlSafe for Calls {}

pub(super) struct Row {
    href: String,
    time: String,
    moment: String,
    capability: String,
    /// Only a fallback route is named.
    route: Option<Route>,
    summary: String,
    outcome: Pill,
    cause: String,
    actor: String,
    way_in: String,
    run: Option<(String, String)>,
    took: String,
}
