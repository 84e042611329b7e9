//! A receivables ledger that agents can use safely.
//!
//! Read it in this order: [`capabilities`] is what can be done, [`governance`] is who may do it and when a
//! person must agree, and `tests/governance.rs` holds both to their word. [`ledger`] is the application itself,
//! and knows nothing of agents.

pub mod capabilities;
mod governance;
pub mod ledger;
pub mod staff;
pub mod views;

pub use governance::governance;
