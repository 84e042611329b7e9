//! The Inspector, the approval pages, the catalogue and the workbench, as a router to mount under any path.
//!
//! ```
//! use axum::Router;
//! use capability_runtime::Runtime;
//! use capability_surfaces::SignIn;
//! use capability_surfaces::console::Console;
//!
//! fn app(runtime: &Runtime, sign_in: SignIn) -> Router {
//!     let console = Console::new(runtime, sign_in, |actor| actor.has_role("operator"));
//!     Router::new().nest("/console", console.router())
//! }
//! ```

mod approvals;
mod call;
mod catalogue;
mod form;
mod inspector;
mod json;
mod page;
mod parts;
mod recent;
mod tally;
mod timeline;
mod visit;
mod wording;
mod workbench;

use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::middleware::map_response;
use axum::routing::{get, post};
use capability_runtime::trace::{Capture, Traces};
use capability_runtime::{Actor, Runtime, Surface};
pub use workbench::Specimen;

use crate::SignIn;
use crate::body::BodyReader;

type IsOperator = Box<dyn Fn(&Actor) -> bool + Send + Sync>;

/// A console that is not mounted yet.
#[must_use]
pub struct Console {
    setup: Setup,
    capture: Capture,
}

/// What the application chose.
struct Setup {
    runtime: Runtime,
    sign_in: SignIn,
    is_operator: IsOperator,
    title: String,
    actors: Vec<Actor>,
    specimens: Vec<Specimen>,
}

/// A mounted console.
struct Site {
    setup: Setup,
    traces: Traces,
    bodies: BodyReader,
}

impl Console {
    /// Anyone whom `sign_in` signs in sees their own approvals. Only an operator sees the other pages, which
    /// show every actor's arguments and results. Both are asked on every request.
    pub fn new(
        runtime: &Runtime,
        sign_in: SignIn,
        is_operator: impl Fn(&Actor) -> bool + Send + Sync + 'static,
    ) -> Self {
        let setup = Setup {
            runtime: runtime.clone(),
            sign_in,
            is_operator: Box::new(is_operator),
            title: "Console".to_owned(),
            actors: Vec::new(),
            specimens: Vec::new(),
        };
        Self { setup, capture: Capture::default() }
    }

    /// The application's name, for the head of each page.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.setup.title = title.into();
        self
    }

    /// Adds typical actors. The catalogue shows what each can reach, and the workbench can judge a call as theirs.
    pub fn actors(mut self, actors: impl IntoIterator<Item = Actor>) -> Self {
        self.setup.actors.extend(actors);
        self
    }

    /// Adds calls that the workbench has ready.
    pub fn specimens(mut self, specimens: impl IntoIterator<Item = Specimen>) -> Self {
        self.setup.specimens.extend(specimens);
        self
    }

    /// Sets how much memory traces may take, and whether the application stores them.
    pub fn capture(self, capture: Capture) -> Self {
        Self { capture, ..self }
    }

    /// The pages. Traces are captured from now until the router and all its clones are dropped.
    pub fn router<S>(self) -> Router<S> {
        let Self { setup, capture } = self;
        let largest_form = form::largest(setup.runtime.gateway(Surface::Direct).max_input_bytes());
        let site = Site {
            traces: setup.runtime.capture(capture),
            bodies: BodyReader::new(largest_form),
            setup,
        };
        Router::new()
            .route("/", get(inspector::list))
            .route("/calls", get(inspector::list))
            .route("/calls/{id}", get(call::show))
            .route("/approvals", get(approvals::inbox))
            .route("/approvals/{id}", get(approvals::show))
            .route("/approvals/{id}/approve", post(approvals::approve))
            .route("/approvals/{id}/edit", get(approvals::editor).post(approvals::edit))
            .route("/approvals/{id}/reject", post(approvals::reject))
            .route("/catalogue", get(catalogue::list))
            .route("/catalogue/{id}", get(catalogue::show))
            .route("/workbench", get(workbench::show).post(workbench::submit))
            .route("/assets/console.css", get(page::stylesheet))
            .route("/assets/live.js", get(page::script))
            .route("/assets/icon.svg", get(page::icon))
            .route_layer(map_response(page::protect))
            .with_state(Arc::new(site))
    }
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").field("title", &self.setup.title).finish_non_exhaustive()
    }
}
