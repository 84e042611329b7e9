use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", retry = -1)]
fn total() {}

fn main() {}
