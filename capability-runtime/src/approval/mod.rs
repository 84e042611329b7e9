//! A person's authority over a call.

mod approvals;
mod confirmations;
mod edit;
mod query;
mod record;

pub use approvals::{ApprovalError, Approvals};
pub use confirmations::Confirmations;
pub use query::ApprovalQuery;
pub use record::{Approval, ApprovalId, Decided, Preview, Proposal, Status};
