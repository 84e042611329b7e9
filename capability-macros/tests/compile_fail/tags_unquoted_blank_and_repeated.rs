use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", tags(billing, "", "reports", "reports"))]
fn total() {}

fn main() {}
