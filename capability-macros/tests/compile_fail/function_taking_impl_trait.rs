use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total(_name: impl Into<String>) {}

fn main() {}
