use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", timeout = "30")]
fn total() {}

fn main() {}
