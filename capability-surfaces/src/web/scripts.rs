//! The JavaScript that a page imports.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use capability_runtime::view::ViewContract;
use serde_json::json;

use super::Web;
use crate::browser::Refusal;

const MODULE: [(&str, &str); 7] = [
    ("/index.js", include_str!("module/index.js")),
    ("/connection.js", include_str!("module/connection.js")),
    ("/dialog.js", include_str!("module/dialog.js")),
    ("/json.js", include_str!("module/json.js")),
    ("/mount.js", include_str!("module/mount.js")),
    ("/react.js", include_str!("module/react.js")),
    ("/webmcp.js", include_str!("module/webmcp.js")),
];

pub(super) fn routes() -> Router<Arc<Web>> {
    let routes = Router::new().route("/views.js", get(views));
    MODULE.into_iter().fold(routes, |routes, (path, source)| {
        routes.route(path, get(async move || script(source)))
    })
}

/// It names the application's screens, so it is for signed-in people only.
async fn views(State(web): State<Arc<Web>>, request: Parts) -> Result<Response, Refusal> {
    web.sign_in.admit(&request).await?;
    let contract = |view: &ViewContract| {
        let members: BTreeMap<_, _> =
            view.members().iter().map(|member| (member.name(), member.kind())).collect();
        let (id, hash, instances) = (view.id(), view.hash(), view.has_instances());
        (id, json!({"id": id, "hash": hash, "instances": instances, "members": members}))
    };
    let views: BTreeMap<_, _> = web.runtime.views().map(contract).collect();
    Ok(script(format!("export const views = {};\n", json!(views))))
}

/// Never cached, since the module and the server speak one version of the protocol.
fn script(source: impl IntoResponse) -> Response {
    let headers = [
        (CONTENT_TYPE, "text/javascript; charset=utf-8"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, source).into_response()
}
