//! The one call path, and what goes into and comes out of it.
//!
//! `path.rs` holds the path itself; the files beside it hold its stages.

mod aiming;
mod bounds;
mod budgets;
mod conform;
mod content;
mod context;
mod entrance;
mod execute;
mod gate;
mod history;
mod id;
mod invocation;
pub(crate) mod limiter;
pub(crate) mod path;
mod policies;
pub(crate) mod rehearse;
mod reply;
pub(crate) mod resume;
mod span;
mod trail;

pub use content::{Content, Rich};
pub use context::{Approved, Call, Progress};
pub use id::CallId;
pub use invocation::Invocation;
pub use reply::{CallError, Code, Failure, Issue, Reply, Retry, Stage, Success, Waiting};
