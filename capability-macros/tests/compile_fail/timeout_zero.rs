use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", timeout = "0s")]
fn total() {}

fn main() {}
