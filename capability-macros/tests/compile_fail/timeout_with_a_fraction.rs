use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", timeout = "1.5s")]
fn total() {}

fn main() {}
