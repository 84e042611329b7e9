//! The guarantees, held against the runtime itself. `tests/surfaces` holds them against each way in.

mod approvals;
mod audit;
mod bank;
mod blocking;
mod bounds;
mod budgets;
mod building;
mod drafts;
mod dropped;
mod editing;
mod keys;
mod policies;
mod privacy;
mod reach;
mod resuming;
mod revisions;
mod running;
