//! Fixtures that the suites share.

#[cfg(doctest)]
mod docs;
pub mod places;
