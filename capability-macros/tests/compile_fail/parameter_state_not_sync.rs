use capability_runtime::{State, capability};

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total(_ledger: State<std::cell::Cell<u64>>) {}

fn main() {}
