use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "delete", risk = "low")]
fn total() {}

fn main() {}
