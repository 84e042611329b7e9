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
mod views;

pub use change::{Change, Class};
pub use export::{EXPORT_VARIABLE, SNAPSHOT_FILE, assert_snapshot, export_if_asked};
pub use format::{
    BudgetEntry, Entry, FORMAT, Manifest, Overrun, PolicyEntry, PolicyKind, RateEntry, Settings,
};
pub use read::{Listing, ReadError};
pub use tools::{Tool, ToolList};
pub use views::{Plane, ReferenceEntry, ViewEntry};
