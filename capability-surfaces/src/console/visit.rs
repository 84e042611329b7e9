//! Who is asking, and for what. Every page starts here.

use std::fmt::Display;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::path::RawPathParams;
use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::StatusCode;
use axum::http::request::Parts;
use capability_runtime::{Actor, Runtime, log};

use super::Site;
use super::form::Fields;
use super::page::Problem;

/// A request from someone who is signed in, made by one of the application's own pages or by a link.
pub(super) struct Visit {
    pub(super) site: Arc<Site>,
    pub(super) actor: Actor,
    pub(super) is_operator: bool,
    /// The way from this page back to the console's top, ending in a slash.
    pub(super) root: String,
    /// The `{id}` of the route.
    pub(super) id: String,
    pub(super) query: Fields,
}

/// A visit by an operator.
pub(super) struct Operator(pub(super) Visit);

impl FromRequestParts<Arc<Site>> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, site: &Arc<Site>) -> Result<Self, Problem> {
        let root = root(request);
        let admitted = site.setup.sign_in.admit(request).await;
        let actor = admitted.map_err(|refusal| Problem::at_the_door(refusal.status, &root))?;
        // The last parameter, since the application may nest the console under its own.
        let parameters = RawPathParams::from_request_parts(request, &()).await.ok();
        let id = parameters.as_ref().and_then(|all| all.iter().last()).map(|(_, id)| id.to_owned());
        Ok(Self {
            site: Arc::clone(site),
            is_operator: (site.setup.is_operator)(&actor),
            actor,
            root,
            id: id.unwrap_or_default(),
            query: Fields::parse(request.uri.query().unwrap_or_default().as_bytes()),
        })
    }
}

impl FromRequestParts<Arc<Site>> for Operator {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, site: &Arc<Site>) -> Result<Self, Problem> {
        let visit = Visit::from_request_parts(request, site).await?;
        if !visit.is_operator {
            let message = "This page is for operators. You can see your own approvals.";
            return Err(visit.problem(StatusCode::FORBIDDEN, message));
        }
        Ok(Self(visit))
    }
}

/// Links are relative, so that they hold under any prefix, even one that a proxy removes.
fn root(request: &Parts) -> String {
    let inner = request.uri.path();
    let outer = request.extensions.get::<OriginalUri>().map_or(inner, |uri| uri.path());
    match (inner.matches('/').count(), outer.rsplit('/').next()) {
        (_, Some(mount)) if inner == "/" && !mount.is_empty() => format!("./{mount}/"),
        (0 | 1, _) => "./".to_owned(),
        (depth, _) => "../".repeat(depth - 1),
    }
}

impl Visit {
    pub(super) fn runtime(&self) -> &Runtime {
        &self.site.setup.runtime
    }

    /// The visitor, then the application's typical actors.
    pub(super) fn actors(&self) -> impl Iterator<Item = &Actor> {
        let others = self.site.setup.actors.iter().filter(|actor| **actor != self.actor);
        std::iter::once(&self.actor).chain(others)
    }

    /// A link to one thing in a section, such as `calls`.
    pub(super) fn link(&self, section: &str, id: impl Display) -> String {
        // An id has no space, which is all that a path encodes differently from a form.
        let id: String = form_urlencoded::byte_serialize(id.to_string().as_bytes()).collect();
        format!("{}{section}/{id}", self.root)
    }

    /// A link to a section, with a query.
    pub(super) fn search(&self, section: &str, query: &Fields) -> String {
        format!("{}{section}?{}", self.root, query.encode())
    }

    pub(super) async fn form(&self, body: Body) -> Result<Fields, Problem> {
        let read = self.site.bodies.read(body).await;
        Ok(Fields::parse(&read.map_err(|error| self.problem(error.status(), error))?))
    }

    /// The log gets the cause, which can name a host or a file.
    pub(super) fn unavailable(&self, cause: impl Display) -> Problem {
        log::error(format_args!("the console cannot use the store: {cause}"));
        self.problem(
            StatusCode::SERVICE_UNAVAILABLE,
            "The store is unavailable. Try again shortly.",
        )
    }
}
