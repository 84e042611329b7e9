use capability_runtime::capability;

/// Add up the ledger.
#[capability]
fn total() {}

fn main() {}
