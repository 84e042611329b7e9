//! Serves the application's own UI: JSON routes for the capabilities exposed on `direct`, and for approvals.
//!
//! A call here passes no default gate, since the person who clicked has shown intent. So the routes take only
//! a person's session, from the application's own pages; [`Sessions`] has the rules.
//!
//! ```
//! use axum::Router;
//! use capability_runtime::Runtime;
//! use capability_surfaces::{Sessions, http};
//!
//! fn app(runtime: &Runtime, sessions: Sessions) -> Router {
//!     let api = http::capabilities(runtime, sessions.clone()).merge(http::approvals(runtime, sessions));
//!     Router::new().nest("/api", api)
//! }
//! ```

mod approvals;
mod calls;
mod shown;

pub use approvals::approvals;
use axum::extract::FromRequestParts as _;
use axum::extract::path::RawPathParams;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
pub use calls::capabilities;
use capability_runtime::call::Failure;
use capability_runtime::{Code, Stage};
use serde::Serialize;

pub use crate::Sessions;
use crate::browser::{self, Refusal};

/// The `{id}` of the route. It is the last parameter, since the application may nest the routes under its own.
/// One that is not UTF-8 names nothing, and is answered like any other unknown id.
async fn id_in_path(request: &mut Parts) -> String {
    let parameters = RawPathParams::from_request_parts(request, &()).await.ok();
    let last = parameters.as_ref().and_then(|parameters| parameters.iter().last());
    last.map(|(_, id)| id.to_owned()).unwrap_or_default()
}

fn ok(body: &impl Serialize) -> Result<Response, Refusal> {
    let text = serde_json::to_string(body).map_err(|error| {
        capability_runtime::log::error(format_args!("a response does not serialize: {error}"));
        Failure::new(Code::Internal, Stage::Result, "The answer could not be written.")
    })?;
    Ok(browser::json(StatusCode::OK, text))
}

/// axum adds the `Allow` header.
async fn wrong_method() -> Refusal {
    Refusal::malformed("This route does not take that method.")
        .with_status(StatusCode::METHOD_NOT_ALLOWED)
}
