//! The record of every call and decision.

mod query;
mod reader;
mod record;
mod report;

pub use query::{AuditQuery, Entry, InvalidPosition, Order, Page, Position};
pub use reader::{Audit, Tail};
pub use record::{Event, PolicyName, PolicyRuling, Record, Ruling};
pub use report::{Break, Damage, Finding, Pruned, Unresolved, Verification};
