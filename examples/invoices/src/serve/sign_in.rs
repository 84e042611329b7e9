//! Signs people in by the links that the server prints.

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, SET_COOKIE};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use capability_runtime::Actor;
use capability_surfaces::SignIn;
use serde::Deserialize;

use super::{App, Credentials};

/// A link that signs `person` in and then opens `destination`.
pub fn link(app: &App, person: Actor, destination: &'static str) -> String {
    format!("{}/sign-in?token={}", app.origin, app.credentials.issue_link(person, destination))
}

/// How the routes for people learn who is asking.
pub fn by_cookie(credentials: Credentials) -> SignIn {
    SignIn::new(move |request| std::future::ready(Ok(credentials.signed_in(&request.headers))))
}

pub fn routes(app: &App) -> Router {
    Router::new().route("/sign-in", get(sign_in)).with_state(app.credentials.clone())
}

#[derive(Deserialize)]
struct Link {
    token: String,
}

/// It redirects, so that the token does not stay in the address bar.
async fn sign_in(State(credentials): State<Credentials>, Query(link): Query<Link>) -> Response {
    let Some((cookie, destination)) = credentials.redeem_link(&link.token) else {
        let advice =
            "This link is not valid. Use one that the server printed when it last started.";
        return (StatusCode::FORBIDDEN, advice).into_response();
    };
    ([(SET_COOKIE, cookie.as_str()), (CACHE_CONTROL, "no-store")], Redirect::to(destination))
        .into_response()
}
