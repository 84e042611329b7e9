use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", expose(mpc))]
fn total() {}

fn main() {}
