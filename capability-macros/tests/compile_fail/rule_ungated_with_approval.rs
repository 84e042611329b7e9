use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", approval = "review", ungated = "It is harmless.")]
fn total() {}

fn main() {}
