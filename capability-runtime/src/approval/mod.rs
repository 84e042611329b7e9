//! A person's authority over a call.

mod record;

pub use record::{Approval, ApprovalId, Decided, Preview, Proposal, Status};
