use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "hgih")]
fn total() {}

fn main() {}
