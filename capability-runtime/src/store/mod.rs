//! Where approvals, keys, budgets and the audit are kept.

pub(crate) mod operations;
