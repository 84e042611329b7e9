use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", id = "2nd")]
fn total() {}

fn main() {}
