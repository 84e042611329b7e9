use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_efect = "read", risk = "low")]
fn total() {}

fn main() {}
