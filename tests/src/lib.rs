//! Fixtures that the suites share.

#[cfg(doctest)]
mod docs;
pub mod fuzz;
pub mod mcp;
pub mod places;
pub mod providers;
