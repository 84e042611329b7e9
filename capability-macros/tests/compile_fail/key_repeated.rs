use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", risk = "high")]
fn total() {}

fn main() {}
