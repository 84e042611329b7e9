use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read")]
fn total() {}

fn main() {}
