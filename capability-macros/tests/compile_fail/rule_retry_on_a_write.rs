use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "write", risk = "low", retry = 2)]
fn total() {}

fn main() {}
