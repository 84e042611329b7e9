//! Serves a page's views to models, and capabilities to the browser's own agent: the `webmcp` surface.
//!
//! A page imports the ES module from these routes and mounts its views over a WebSocket. That socket only holds
//! mounts and carries calls to them. Whatever needs the person's authority is a request of its own, so it is
//! judged by their session as it is then.
//!
//! ```
//! use axum::Router;
//! use capability_runtime::Runtime;
//! use capability_surfaces::{SignIn, web};
//!
//! fn app(runtime: &Runtime, sign_in: SignIn) -> Router {
//!     // In the page: import { mount } from "/agent/index.js";
//!     Router::new().nest("/agent", web::routes(runtime, sign_in))
//! }
//! ```

mod confirmations;
mod connection;
mod messages;
mod scripts;
mod tab;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};
use capability_runtime::approval::Confirmations;
use capability_runtime::{Gateway, Runtime, Surface};

pub use crate::SignIn;
use crate::body::BodyReader;
use crate::browser::wrong_method;

/// What the routes share.
struct Web {
    runtime: Runtime,
    gateway: Gateway,
    confirmations: Confirmations,
    sign_in: SignIn,
    bodies: BodyReader,
}

/// The routes for a page. Only its module calls them.
///
/// | Route | Does |
/// |---|---|
/// | `GET /index.js`, and the files that it imports | Gives the module |
/// | `GET /views.js` | Gives the contract of each view, for a page with no build step |
/// | `GET /socket` | Opens the tab's session |
/// | `POST /tools` | Lists what the person's agent may call |
/// | `POST /tools/{id}` | Calls one, on `webmcp` |
/// | `GET /confirmations/{id}` | Shows a call that waits for this person, with secrets masked |
/// | `POST /confirmations/{id}/accept`, `…/decline` | Decides it, and finishes the call |
///
/// A session lives in one process, so a load balancer must keep each browser on one replica.
pub fn routes<S>(runtime: &Runtime, sign_in: SignIn) -> Router<S> {
    let gateway = runtime.gateway(Surface::Webmcp);
    let web = Web {
        runtime: runtime.clone(),
        bodies: BodyReader::new(gateway.max_input_bytes()),
        gateway,
        confirmations: runtime.confirmations(Surface::Webmcp),
        sign_in,
    };
    scripts::routes()
        .route("/socket", get(connection::open))
        .route("/tools", post(tools::list))
        .route("/tools/{id}", post(tools::call))
        .route("/confirmations/{id}", get(confirmations::show))
        .route("/confirmations/{id}/accept", post(confirmations::accept))
        .route("/confirmations/{id}/decline", post(confirmations::decline))
        .method_not_allowed_fallback(wrong_method)
        .with_state(Arc::new(web))
}
