//! Serves the application's own UI: JSON routes for the capabilities exposed on `direct`, and for approvals.
//!
//! A call here passes no default gate, since the person who clicked has shown intent. So the routes take only
//! a person's session, from the application's own pages; [`SignIn`] has the rules.
//!
//! ```
//! use axum::Router;
//! use capability_runtime::Runtime;
//! use capability_surfaces::{SignIn, http};
//!
//! fn app(runtime: &Runtime, sign_in: SignIn) -> Router {
//!     let api = http::capabilities(runtime, sign_in.clone()).merge(http::approvals(runtime, sign_in));
//!     Router::new().nest("/api", api)
//! }
//! ```

mod approvals;
mod calls;
mod shown;

pub use approvals::approvals;
pub use calls::capabilities;

pub use crate::SignIn;
