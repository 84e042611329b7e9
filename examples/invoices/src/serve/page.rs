//! The page, and the routes through which agents reach it. Its files are served as they are written.

use axum::Router;
use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use capability_surfaces::web;

use super::{App, Credentials, HOME};

/// No framing, so that another site cannot lay its own button over Confirm.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 9] = [
    ("/page/style.css", "text/css; charset=utf-8", include_str!("../../page/style.css")),
    ("/page/icon.svg", "image/svg+xml", include_str!("../../page/icon.svg")),
    ("/page/main.js", SCRIPT, include_str!("../../page/main.js")),
    ("/page/address.js", SCRIPT, include_str!("../../page/address.js")),
    ("/page/aging.js", SCRIPT, include_str!("../../page/aging.js")),
    ("/page/api.js", SCRIPT, include_str!("../../page/api.js")),
    ("/page/chase.js", SCRIPT, include_str!("../../page/chase.js")),
    ("/page/display.js", SCRIPT, include_str!("../../page/display.js")),
    ("/page/pending.js", SCRIPT, include_str!("../../page/pending.js")),
];

pub fn routes(app: &App) -> Router {
    let screens = Router::new()
        .route("/", get(async || Redirect::to(HOME)))
        .route("/invoices", get(page))
        .route("/aging", get(page))
        .with_state(app.credentials.clone())
        .nest("/agent", web::routes(&app.runtime, app.sign_in.clone()));
    FILES.into_iter().fold(screens, |routes, (path, kind, text)| {
        routes.route(path, get(async move || file(kind, text)))
    })
}

async fn page(State(credentials): State<Credentials>, headers: HeaderMap) -> Response {
    if credentials.signed_in(&headers).is_none() {
        let advice = "Sign in with the `app:` link that the server printed when it last started.";
        return (StatusCode::FORBIDDEN, advice).into_response();
    }
    file("text/html; charset=utf-8", include_str!("../../page/index.html"))
}

fn file(kind: &'static str, text: &'static str) -> Response {
    let headers = [
        (CONTENT_TYPE, kind),
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-cache"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, text).into_response()
}
