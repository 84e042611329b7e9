use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", title = "Total" version = "2")]
fn total() {}

fn main() {}
