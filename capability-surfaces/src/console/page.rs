//! What every response has: the frame, the assets and the headers that confine them.

use std::fmt::Display;

use askama::Template;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use capability_runtime::log;

use super::visit::Visit;
use super::wording::plain;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-frame-options", "DENY"),
    // Other sites get no referrer. `no-referrer` would also blank the `Origin` of our own forms, which over
    // plain HTTP is all that tells them from another site's.
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(super) type Page = Result<Response, Problem>;

/// The console's sections, as named and as linked.
const SECTIONS: [(&str, &str); 4] = [
    ("Inspector", "calls"),
    ("Approvals", "approvals"),
    ("Catalogue", "catalogue"),
    ("Workbench", "workbench"),
];

#[derive(Default, Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    root: &'a str,
    application: &'a str,
    title: &'a str,
    visitor: Option<String>,
    tabs: Vec<Tab>,
    /// The output of another template.
    body: String,
}

struct Tab {
    name: &'static str,
    path: &'static str,
    is_current: bool,
}

impl Frame<'_> {
    fn around(self, body: &impl Template) -> Response {
        match body.render().and_then(|body| Self { body, ..self }.render()) {
            Ok(page) => Html(page).into_response(),
            Err(error) => {
                log::error(format_args!("a console page does not render: {error}"));
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}

/// A page that says why there is no other.
pub(super) struct Problem(Box<Response>);

#[derive(Template)]
#[template(path = "problem.html")]
struct Explanation<'a> {
    heading: &'a str,
    message: String,
}

impl Problem {
    /// For someone who was not let in. It does not so much as name the application.
    pub(super) fn at_the_door(status: StatusCode, root: &str) -> Self {
        let (heading, message) = match status {
            StatusCode::UNAUTHORIZED => {
                ("Sign in first", "Sign in to the application, then open this page again.")
            }
            StatusCode::FORBIDDEN => (
                "Not allowed",
                "These pages take a person's session, from this site. They take no bearer token.",
            ),
            _ => ("Unavailable", "The session could not be checked. Try again shortly."),
        };
        let frame = Frame { root, application: "Console", title: heading, ..Frame::default() };
        let page = frame.around(&Explanation { heading, message: message.to_owned() });
        // HTTP requires a challenge. A browser shows no dialog for this one.
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Session")]);
        Self(Box::new((status, challenge, page).into_response()))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        *self.0
    }
}

impl Visit {
    /// `body` in the frame, with the tab of `section` marked.
    pub(super) fn page(&self, section: &str, title: &str, body: &impl Template) -> Response {
        let tabs = (SECTIONS.into_iter())
            .filter(|(_, path)| self.is_operator || *path == "approvals")
            .map(|(name, path)| Tab { name, path, is_current: path == section });
        let frame = Frame {
            root: &self.root,
            application: &self.site.setup.title,
            title,
            visitor: Some(plain(self.actor.id())),
            tabs: tabs.collect(),
            body: String::new(),
        };
        frame.around(body)
    }

    pub(super) fn problem(&self, status: StatusCode, message: impl Display) -> Problem {
        let heading = status.canonical_reason().unwrap_or_default();
        let page =
            self.page("", heading, &Explanation { heading, message: plain(&message.to_string()) });
        Problem(Box::new((status, page).into_response()))
    }

    pub(super) fn bad_request(&self, message: impl Display) -> Problem {
        self.problem(StatusCode::BAD_REQUEST, message)
    }
}

pub(super) async fn protect(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

// The assets are the same in every application, so they need no sign-in, and the page that asks for one has them.

pub(super) async fn stylesheet() -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("assets/console.css"))
}

pub(super) async fn script() -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("assets/live.js"))
}

pub(super) async fn icon() -> impl IntoResponse {
    ([(CONTENT_TYPE, "image/svg+xml")], include_str!("assets/icon.svg"))
}
