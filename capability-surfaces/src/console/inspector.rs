//! The front page: the latest calls, and how they went.

use askama::Template;
use capability_runtime::audit::{AuditQuery, Entry};
use capability_runtime::contract::Route;

use super::form::Fields;
use super::page::Page;
use super::parts::{Options, Pill};
use super::recent::{Calls, OUTCOMES, Recent, WINDOW};
use super::tally::Tally;
use super::visit::Operator;

const ROWS: usize = 50;

#[derive(Template)]
#[template(path = "inspector.html")]
struct Inspector<'a> {
    root: &'a str,
    filter: &'a Fields,
    is_filtered: bool,
    is_newest: bool,
    capabilities: Options,
    outcomes: Options,
    route_options: Options,
    routes: Vec<RouteTab>,
    /// What the counts cover.
    extent: String,
    tally: Tally,
    calls: Calls,
    newest: String,
    older: Option<String>,
}

struct RouteTab {
    route: Route,
    count: usize,
    href: String,
    is_current: bool,
}

fn read_filter(query: &Fields) -> Result<(AuditQuery, Option<Route>), String> {
    let audit = AuditQuery {
        capability: query.read("capability")?,
        actor: query.read("actor")?,
        run: query.read("run")?,
        event: query.read("outcome")?,
        after: query.read("after")?,
        ..AuditQuery::default()
    };
    Ok((audit, query.read("route")?))
}

pub(super) async fn list(Operator(visit): Operator) -> Page {
    let (query, route) = read_filter(&visit.query).map_err(|why| visit.bad_request(why))?;
    let is_newest = query.after.is_none();
    let recent = Recent::read(&visit, query).await.map_err(|error| visit.unavailable(error))?;
    let filter = visit.query.with("after", "");

    let listed: Vec<&Entry> = (recent.calls.iter())
        .filter(|call| route.is_none_or(|route| route == call.record.route))
        .collect();
    let older = if listed.len() > ROWS { Some(listed[ROWS - 1].position) } else { recent.next };

    let on = |route: Route| {
        recent.calls.iter().map(|call| &call.record).filter(move |call| call.route == route)
    };
    let counted = route.unwrap_or(Route::Structured);
    let routes = Route::ALL.iter().map(|&route| RouteTab {
        route,
        count: on(route).count(),
        href: visit.search("calls", &filter.with("route", route)),
        is_current: route == counted,
    });
    let page = Inspector {
        root: &visit.root,
        filter: &filter,
        is_filtered: !filter.encode().is_empty(),
        is_newest,
        capabilities: Options::new(visit.runtime().contracts().map(|it| it.id()), ""),
        outcomes: Options::labelled(
            OUTCOMES.into_iter().map(|it| (it, Pill::from(it).word)),
            filter.text("outcome"),
        ),
        route_options: Options::new(Route::ALL, filter.text("route")),
        routes: routes.collect(),
        extent: match (is_newest, recent.next) {
            (true, None) => "all matching records".to_owned(),
            (true, Some(_)) => format!("the latest {WINDOW} matching records"),
            (false, _) => format!("up to {WINDOW} records from this page back"),
        },
        tally: Tally::new(&visit, &filter.with("route", counted), &on(counted).collect::<Vec<_>>()),
        calls: recent.table(&visit, listed.into_iter().take(ROWS)),
        newest: visit.search("calls", &filter),
        older: older.map(|position| visit.search("calls", &filter.with("after", position))),
    };
    Ok(visit.page("calls", "Inspector", &page))
}
