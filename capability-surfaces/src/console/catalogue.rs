//! Every contract, and who can reach it on which surface.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::http::StatusCode;
use capability_runtime::contract::Route;
use capability_runtime::manifest::{BudgetEntry, Entry, Manifest, PolicyEntry};
use capability_runtime::outside::Standing;
use capability_runtime::trace::Reach;
use capability_runtime::{Actor, Gate, SideEffect, Surface};

use super::form::Fields;
use super::json::Json;
use super::page::Page;
use super::parts::{Facts, Pill, Remark, Remarks, Tone};
use super::visit::{Operator, Visit};
use super::wording::{millis, plain, prose};

#[derive(Template)]
#[template(path = "catalogue.html")]
struct Catalogue {
    rows: Vec<Row>,
}

struct Row {
    id: String,
    href: String,
    description: String,
    side_effect: SideEffect,
    risk: Pill,
    surfaces: Vec<Pill>,
    seen_by: String,
    origin: Option<String>,
    standing: Option<Pill>,
}

pub(super) async fn list(Operator(visit): Operator) -> Page {
    let runtime = visit.runtime();
    let rows = runtime.contracts().map(|contract| {
        let terms = contract.terms();
        let sees = |actor: &&Actor| {
            terms
                .expose
                .iter()
                .any(|&surface| runtime.reach(actor, surface, &terms.id) == Reach::Visible)
        };
        let surface = |&surface: &Surface| match terms.gate(surface) {
            Gate::None => Pill::new(Tone::Quiet, surface),
            gate => Pill::new(Tone::Waiting, format_args!("{surface} · {gate}")),
        };
        Row {
            id: terms.id.clone(),
            href: visit.link("catalogue", &terms.id),
            description: plain(
                terms
                    .description
                    .split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .replace('\n', " ")
                    .as_str(),
            ),
            side_effect: terms.side_effect,
            origin: terms.outside.as_ref().map(|outside| plain(&outside.origin)),
            standing: runtime.standing(&terms.id).map(standing),
            risk: terms.risk.into(),
            surfaces: terms.expose.iter().map(surface).collect(),
            seen_by: visit
                .actors()
                .filter(sees)
                .map(|actor| plain(actor.id()))
                .collect::<Vec<_>>()
                .join(", "),
        }
    });
    Ok(visit.page("catalogue", "Catalogue", &Catalogue { rows: rows.collect() }))
}

#[derive(Template)]
#[template(path = "contract.html")]
struct Contract<'a> {
    root: &'a str,
    entry: &'a Entry,
    risk: Pill,
    standing: Option<Pill>,
    registration: Option<String>,
    calls: String,
    workbench: String,
    /// Each actor, and their reach on each surface that the contract lists.
    reach: Vec<(String, Vec<(Surface, Pill)>)>,
    rules: Remarks,
    terms: Terms,
}

pub(super) async fn show(Operator(visit): Operator) -> Page {
    let manifest = visit.runtime().manifest();
    let entry = manifest.capability(&visit.id).ok_or_else(|| {
        visit.problem(StatusCode::NOT_FOUND, "There is no capability with this id.")
    })?;
    let this = Fields::of("capability", &entry.id);
    let now = visit.runtime().standing(&entry.id);
    let page = Contract {
        registration: if let Some(Standing::Live(id)) = &now { Some(id.clone()) } else { None },
        standing: now.map(standing),
        root: &visit.root,
        entry,
        risk: entry.risk.into(),
        calls: visit.search("calls", &this),
        workbench: visit.search("workbench", &this),
        reach: visit.actors().map(|actor| (describe(actor), reach(&visit, actor, entry))).collect(),
        rules: rules(&manifest, entry),
        terms: Terms::of(entry),
    };
    Ok(visit.page("catalogue", &entry.id, &page))
}

/// An actor's id and roles.
pub(super) fn describe(actor: &Actor) -> String {
    let roles = actor.roles().collect::<Vec<_>>().join(", ");
    plain(&if roles.is_empty() {
        actor.id().to_owned()
    } else {
        format!("{} ({roles})", actor.id())
    })
}

fn reach(visit: &Visit, actor: &Actor, entry: &Entry) -> Vec<(Surface, Pill)> {
    let cell = |(&surface, &gate): (&Surface, &Gate)| match (
        visit.runtime().reach(actor, surface, &entry.id),
        gate,
    ) {
        (Reach::Visible, Gate::None) => Pill::new(Tone::Good, "visible"),
        (Reach::Visible, gate) => gate.into(),
        (Reach::HiddenBy(policy), _) => Pill::new(Tone::Quiet, format_args!("hidden by {policy}")),
        (Reach::Withdrawn, _) => Pill::new(Tone::Refused, "withdrawn"),
        (Reach::Unexposed, _) => Pill::new(Tone::Quiet, "not reachable"),
    };
    entry.gates.keys().copied().zip(entry.gates.iter().map(cell)).collect()
}

fn rules(manifest: &Manifest, entry: &Entry) -> Remarks {
    let remark = |kind: &str, subject: &str, text: String| Remark {
        subject: plain(subject),
        text: plain(&text),
        verdict: Some(Pill::new(Tone::Quiet, kind)),
    };
    let policy = |it: &PolicyEntry| {
        let thresholds: Vec<_> =
            it.thresholds.iter().map(|(name, value)| format!(", {name} = {value}")).collect();
        remark(it.kind.as_str(), &it.name, format!("version {}{}", it.version, thresholds.concat()))
    };
    let budget = |it: &BudgetEntry| {
        remark(
            "budget",
            &it.name,
            format!("{} of {} in {}, then {}", it.limit, it.field, millis(it.window_ms), it.then),
        )
    };
    (manifest.policies_on(entry).map(policy))
        .chain(entry.budgets.iter().map(budget))
        .chain(
            entry
                .rate_limits
                .iter()
                .map(|it| remark("rate", "", format!("{} in {}", it.calls, millis(it.period_ms)))),
        )
        .chain(
            entry
                .concurrency_limit
                .map(|most| remark("concurrency", "", format!("{most} at once"))),
        )
        .collect()
}

/// Where a capability's code is.
pub(super) fn origin(entry: &Entry) -> String {
    match (&entry.outside, Route::of(&entry.id)) {
        (Some(outside), _) => format!("{}, where it is named {}", outside.origin, outside.name),
        (None, Route::Structured) => "this application".to_owned(),
        (None, route) => format!("the host, on the {route} route"),
    }
}

/// Whether something that runs elsewhere can run now.
fn standing(standing: Standing) -> Pill {
    match standing {
        Standing::Live(_) => Pill::new(Tone::Good, "connected"),
        Standing::Disconnected => Pill::new(Tone::Refused, "not connected"),
        Standing::Missing => Pill::new(Tone::Refused, "withdrawn: no longer listed"),
        Standing::Changed => Pill::new(Tone::Bad, "withdrawn: differs from its pin"),
    }
}

/// All that a definition's hash covers.
#[derive(Template)]
#[template(path = "terms.html")]
pub(super) struct Terms {
    description: String,
    facts: Facts,
    input: Json,
    output: Json,
    claims: Option<Json>,
}

impl HtmlSafe for Terms {}

impl Terms {
    pub(super) fn of(entry: &Entry) -> Self {
        let list = |words: Vec<&str>| Some(words.join(", ")).filter(|list| !list.is_empty());
        let facts = Facts::default()
            .text("Title", entry.title.as_ref())
            .text("Version", entry.version.as_ref())
            .text("Origin", Some(origin(entry)))
            .text("Side effect", Some(entry.side_effect))
            .text("Risk", Some(entry.risk))
            .text("Exposed on", list(entry.expose.iter().map(|it| it.as_str()).collect()))
            .text("Least gate", Some(entry.approval).filter(|gate| *gate != Gate::None))
            .text("Ungated", entry.ungated.as_ref())
            .text("Scope", entry.scope.as_ref())
            .text("Network", Some(entry.network))
            .text("Tags", list(entry.tags.iter().map(String::as_str).collect()))
            .text("Summary", entry.summary.as_ref())
            .text("Domain rules", entry.validates.then_some("yes"))
            .text("Preview", entry.previews.then_some("yes"))
            .text("Idempotent", entry.idempotent.then_some("yes"))
            .code("Key", entry.idempotency_key.as_ref())
            .text("Retries", Some(entry.retry).filter(|retry| *retry > 0))
            .text("Timeout", entry.timeout_ms.map(millis))
            .text("Largest result", entry.max_output_bytes.map(|bytes| format!("{bytes} bytes")))
            .code("Pin", entry.outside.as_ref().map(|outside| outside.pin))
            .code("Hash", Some(entry.hash));
        Self {
            claims: entry.outside.as_ref().map(|outside| Json::new(&outside.claims.to_string())),
            description: prose(&entry.description),
            facts,
            input: Json::new(&entry.input.to_string()),
            output: Json::new(&entry.output.to_string()),
        }
    }
}
