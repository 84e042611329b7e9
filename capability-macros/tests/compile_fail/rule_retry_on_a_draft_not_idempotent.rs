use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "prepare", risk = "low", retry = 1, idempotent = false)]
fn total() {}

fn main() {}
