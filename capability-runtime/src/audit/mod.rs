//! The record of every call and decision.

mod record;

pub use record::{Event, PolicyName, PolicyRuling, Record, Ruling};
