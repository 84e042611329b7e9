//! Counts of the calls on one route. Nothing here is ever given two routes.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use capability_runtime::Timestamp;
use capability_runtime::audit::{Event, Record};

use super::form::Fields;
use super::parts::Pill;
use super::recent::OUTCOMES;
use super::visit::Visit;
use super::wording::{clock, count, plain, span};

const COLUMNS: i64 = 48;
/// The widths that a column may have, in seconds. Past the last, whole days.
const STEPS: [i64; 13] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 900, 1800, 3600, 21_600];
const DAY: i64 = 86_400;
const MOST_CAPABILITIES: usize = 6;

#[derive(Template)]
#[template(path = "tally.html")]
pub(super) struct Tally {
    outcomes: Vec<Outcome>,
    plot: Option<Plot>,
    capabilities: Vec<Share>,
    /// The less busy ones, which are folded away.
    others: Vec<Share>,
}

impl HtmlSafe for Tally {}

struct Outcome {
    pill: Pill,
    count: usize,
    href: String,
}

struct Plot {
    columns: Vec<Column>,
    scale: String,
    from: String,
    to: String,
}

struct Column {
    index: i64,
    title: String,
    segments: Vec<Segment>,
}

struct Share {
    capability: String,
    href: String,
    count: usize,
    segments: Vec<Segment>,
}

/// One outcome's part of a bar, in percent of the longest bar.
struct Segment {
    class: &'static str,
    start: String,
    length: String,
}

impl Tally {
    /// `filter` is the page's own query, which each link narrows.
    pub(super) fn new(visit: &Visit, filter: &Fields, calls: &[&Record]) -> Self {
        let outcome = |event: Event| Outcome {
            pill: event.into(),
            count: calls.iter().filter(|call| call.event == event).count(),
            href: visit.search("calls", &filter.with("outcome", event)),
        };
        // The first four are always there, so that the page does not shift as it refreshes.
        let outcomes = OUTCOMES.into_iter().map(outcome).enumerate();
        let outcomes = outcomes.filter(|(place, it)| *place < 4 || it.count > 0).map(|(_, it)| it);

        let mut groups: Vec<_> = group(calls, |call| call.capability.clone()).into_iter().collect();
        groups.sort_by_key(|(_, events)| std::cmp::Reverse(events.len()));
        let most = groups.first().map_or(1, |(_, events)| events.len());
        let mut shares = groups.iter().map(|(capability, events)| Share {
            capability: plain(capability),
            href: visit.search("calls", &filter.with("capability", capability)),
            count: events.len(),
            segments: stack(events, most),
        });
        Self {
            outcomes: outcomes.collect(),
            plot: plot(calls, visit.runtime().now()),
            capabilities: shares.by_ref().take(MOST_CAPABILITIES).collect(),
            others: shares.collect(),
        }
    }
}

fn group<K: Ord>(calls: &[&Record], key: impl Fn(&Record) -> K) -> BTreeMap<K, Vec<Event>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for call in calls {
        groups.entry(key(call)).or_default().push(call.event);
    }
    groups
}

fn stack(events: &[Event], most: usize) -> Vec<Segment> {
    let percent = |count: usize| format!("{:.2}", 100.0 * count as f64 / most as f64);
    let (mut segments, mut below) = (Vec::new(), 0);
    for outcome in OUTCOMES {
        let count = events.iter().filter(|event| **event == outcome).count();
        if count > 0 {
            let class = Pill::from(outcome).tone.class();
            segments.push(Segment { class, start: percent(below), length: percent(count) });
            below += count;
        }
    }
    segments
}

fn plot(calls: &[&Record], now: Timestamp) -> Option<Plot> {
    let seconds = || calls.iter().map(|call| call.started_at.as_second());
    let (oldest, newest) = (seconds().min()?, seconds().max()?);
    let needed = (newest - oldest) / (COLUMNS - 1) + 1;
    let step = STEPS.into_iter().find(|step| *step >= needed).unwrap_or((needed / DAY + 1) * DAY);
    let first = newest.div_euclid(step) - (COLUMNS - 1);
    let start_of = |column: i64| {
        Timestamp::from_second((first + column) * step).map(|at| clock(at, now)).unwrap_or_default()
    };

    let groups = group(calls, |call| call.started_at.as_second().div_euclid(step) - first);
    let most = groups.values().map(Vec::len).max()?;
    let columns = groups.iter().map(|(&index, events)| Column {
        index,
        title: format!("{}: {}", start_of(index), count(events.len(), "call")),
        segments: stack(events, most),
    });
    Some(Plot {
        columns: columns.collect(),
        scale: format!("up to {} in {}", count(most, "call"), span(step * 1_000_000)),
        from: start_of(0),
        to: start_of(COLUMNS),
    })
}
