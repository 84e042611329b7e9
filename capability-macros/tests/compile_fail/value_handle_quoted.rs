use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", handle = "Total")]
fn total() {}

fn main() {}
