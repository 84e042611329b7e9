//! The one call path, and what goes into and comes out of it.

mod content;
mod context;
mod id;
mod reply;

pub use content::{Content, Rich};
pub use context::Call;
pub use id::CallId;
pub use reply::{CallError, Code, Failure, Issue, Reply, Retry, Stage, Success, Waiting};
