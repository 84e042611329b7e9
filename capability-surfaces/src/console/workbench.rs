//! Tries a call without making it.

use askama::Template;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse as _, Redirect};
use capability_runtime::audit::AuditQuery;
use capability_runtime::contract::Route;
use capability_runtime::trace::Rehearsal;
use capability_runtime::{Actor, CallError, Contract, Invocation, Surface};

use super::call::Story;
use super::catalogue::describe;
use super::form::Fields;
use super::json::Json;
use super::page::{Page, Problem};
use super::parts::{Options, Pill, Tone};
use super::recent::{Calls, Recent};
use super::timeline::{Arguments, Diagnosis, Evidence, Timeline};
use super::visit::{Operator, Visit};

const MOST_FALLBACKS: usize = 10;

/// A call that the workbench has ready. It is judged afresh, as the operator's own, each time the page opens.
#[derive(Clone, Debug)]
pub struct Specimen {
    label: String,
    capability: String,
    surface: Surface,
    arguments: String,
}

impl Specimen {
    /// `arguments` is text as a model would send it, and need not be valid.
    pub fn new(
        label: impl Into<String>,
        capability: impl Into<String>,
        surface: Surface,
        arguments: impl Into<String>,
    ) -> Self {
        Self {
            label: label.into(),
            capability: capability.into(),
            surface,
            arguments: arguments.into(),
        }
    }

    fn trial<'a>(&'a self, visit: &'a Visit) -> Trial<'a> {
        let Self { capability, surface, arguments, .. } = self;
        Trial { capability, surface: *surface, place: 0, actor: &visit.actor, arguments }
    }
}

/// What the form says.
#[derive(Clone, Copy)]
struct Trial<'a> {
    capability: &'a str,
    surface: Surface,
    /// The actor's place in [`Visit::actors`], where the visitor is first.
    place: usize,
    actor: &'a Actor,
    arguments: &'a str,
}

impl<'a> Trial<'a> {
    fn read(visit: &'a Visit, form: &'a Fields) -> Result<Self, String> {
        let first = || offered(visit).next().map_or("", Contract::id);
        let capability = form.get("capability").unwrap_or_else(first);
        let exposed = offered(visit).find(|it| it.id() == capability).map(|it| &it.terms().expose);
        let likely =
            exposed.and_then(|all| all.iter().find(|it| it.is_model_driven()).or(all.first()));
        let surface = form.read("surface")?.or(likely.copied()).unwrap_or(Surface::Mcp);
        let place = form.read("actor")?.unwrap_or_default();
        let actor = visit.actors().nth(place).ok_or("`actor` is not one of those on offer.")?;
        Ok(Self {
            capability,
            surface,
            place,
            actor,
            arguments: form.get("arguments").unwrap_or("{}"),
        })
    }

    fn invocation(self) -> Invocation<'a> {
        Invocation::new(self.actor.clone(), self.capability, self.arguments).selector("workbench")
    }

    async fn rehearse(self, visit: &Visit) -> Rehearsal {
        visit.runtime().rehearse(&visit.actor, self.surface, self.invocation()).await
    }
}

/// A view's members need a mount and a fallback operation needs a page, and the workbench has neither.
fn offered(visit: &Visit) -> impl Iterator<Item = &Contract> {
    visit
        .runtime()
        .contracts()
        .filter(|contract| contract.view().is_none() && contract.route() == Route::Structured)
}

#[derive(Template)]
#[template(path = "workbench.html")]
struct Workbench<'a> {
    root: &'a str,
    capabilities: Options,
    surfaces: Options,
    actors: Options,
    arguments: &'a str,
    specimens: Vec<Sample<'a>>,
    fallbacks: Calls,
    report: Option<Report>,
}

struct Sample<'a> {
    specimen: &'a Specimen,
    href: String,
    verdict: Pill,
    is_current: bool,
}

struct Report {
    diagnosis: Diagnosis,
    timeline: Timeline,
    arguments: Option<Arguments>,
    result: Option<Json>,
    /// The page of a call that really ran.
    href: Option<String>,
}

impl From<Evidence<'_>> for Report {
    fn from(evidence: Evidence<'_>) -> Self {
        Self {
            diagnosis: evidence.diagnosis(),
            timeline: evidence.timeline(),
            arguments: evidence.arguments(),
            result: None,
            href: None,
        }
    }
}

/// A link can fill in the form, but only the application's own specimens are judged without being submitted.
pub(super) async fn show(Operator(visit): Operator) -> Page {
    let chosen = visit.query.read::<usize>("specimen").map_err(|why| visit.bad_request(why))?;
    let chosen = chosen.or(visit.query.get("capability").is_none().then_some(0));
    match chosen.and_then(|place| visit.site.setup.specimens.get(place)) {
        Some(specimen) => {
            let trial = specimen.trial(&visit);
            let report = Evidence::from(&trial.rehearse(&visit).await).into();
            present(&visit, trial, Some(report)).await
        }
        None => {
            let trial = Trial::read(&visit, &visit.query).map_err(|why| visit.bad_request(why))?;
            present(&visit, trial, None).await
        }
    }
}

pub(super) async fn submit(Operator(visit): Operator, body: Body) -> Page {
    let form = visit.form(body).await?;
    let trial = Trial::read(&visit, &form).map_err(|why| visit.bad_request(why))?;
    if form.get("action") == Some("run") {
        check_may_run(&visit, trial)?;
        let call_id = match visit.runtime().gateway(trial.surface).call(trial.invocation()).await {
            Ok(success) => Some(success.call_id),
            Err(CallError::Failed(failure)) => failure.call_id,
            Err(CallError::ApprovalRequired(waiting)) => {
                return Ok(
                    Redirect::to(&visit.link("approvals", &waiting.approval_id)).into_response()
                );
            }
        };
        // A call that was not found has no id, and a dry run of it says the same.
        if let Some(id) = call_id {
            let story = Story::read(&visit, id).await?;
            let report = Report {
                result: story.result(),
                href: Some(visit.link("calls", id)),
                ..story.evidence().into()
            };
            return present(&visit, trial, Some(report)).await;
        }
    }
    let report = Evidence::from(&trial.rehearse(&visit).await).into();
    present(&visit, trial, Some(report)).await
}

fn check_may_run(visit: &Visit, trial: Trial<'_>) -> Result<(), Problem> {
    let reads = offered(visit)
        .any(|it| it.tool_name() == trial.capability && it.side_effect().is_read_only());
    let refusal = match (reads, trial.place) {
        (true, 0) => return Ok(()),
        (true, _) => "The workbench runs a call only as you. For someone else, use a dry run.",
        (false, _) => {
            "The workbench runs only `none` and `read` capabilities. For this one, use a dry run."
        }
    };
    Err(visit.problem(StatusCode::FORBIDDEN, refusal))
}

async fn present(visit: &Visit, trial: Trial<'_>, report: Option<Report>) -> Page {
    let mut specimens = Vec::new();
    for (place, specimen) in visit.site.setup.specimens.iter().enumerate() {
        let Rehearsal { record, gate, .. } = specimen.trial(visit).rehearse(visit).await;
        let fails = || {
            Pill::new(
                Tone::Refused,
                format_args!("fails {}", record.stage.map_or("", |it| it.as_str())),
            )
        };
        specimens.push(Sample {
            specimen,
            href: visit.search("workbench", &Fields::of("specimen", place)) + "#report",
            verdict: gate.map_or_else(fails, Pill::from),
            is_current: specimen.capability == trial.capability
                && specimen.arguments == trial.arguments,
        });
    }
    let recent = Recent::read(visit, AuditQuery::default())
        .await
        .map_err(|error| visit.unavailable(error))?;
    let fallbacks = recent.calls.iter().filter(|call| call.record.route != Route::Structured);
    let actors = visit.actors().enumerate().map(|(place, actor)| {
        (place, format!("{}{}", if place == 0 { "You: " } else { "" }, describe(actor)))
    });
    let page = Workbench {
        root: &visit.root,
        capabilities: Options::new(offered(visit).map(Contract::id), trial.capability),
        surfaces: Options::new(
            Surface::ALL.iter().filter(|it| **it != Surface::Contextual),
            trial.surface.as_str(),
        ),
        actors: Options::labelled(actors, &trial.place.to_string()),
        arguments: trial.arguments,
        specimens,
        fallbacks: recent.table(visit, fallbacks.take(MOST_FALLBACKS)),
        report,
    };
    Ok(visit.page("workbench", "Workbench", &page))
}
