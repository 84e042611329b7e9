//! The manifest: everything that an agent can reach, as a file that a reviewer can compare.
//!
//! [`export_if_asked`] hands it to `cargo capability`, [`Manifest::diff`] classifies what has changed, and
//! [`assert_snapshot`] makes that check a test.

mod build;
mod change;
mod diff;
mod export;
mod format;
mod read;
mod schema_diff;
mod tools;
mod view_diff;
mod views;

pub use change::{Change, Class};
#[doc(hidden)]
pub use export::{EXPORT_VARIABLE, SNAPSHOT_FILE};
pub use export::{assert_snapshot, export_if_asked};
pub use format::{
    BudgetEntry, Entry, FORMAT, Manifest, Overrun, PolicyEntry, PolicyKind, RateEntry, Settings,
};
#[doc(hidden)]
pub use read::Listing;
pub use read::ReadError;
pub use tools::{Malformed, Tool, ToolList};
#[doc(hidden)]
pub use views::Plane;
pub use views::{ReferenceEntry, ViewEntry};
