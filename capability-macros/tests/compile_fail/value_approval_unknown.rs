use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", approval = "none")]
fn total() {}

fn main() {}
