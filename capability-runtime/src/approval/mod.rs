//! A person's authority over a call.

mod query;
mod record;

pub use query::ApprovalQuery;
pub use record::{Approval, ApprovalId, Decided, Preview, Proposal, Status};
