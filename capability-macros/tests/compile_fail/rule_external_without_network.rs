use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "external", risk = "low", network = "forbidden")]
fn total() {}

fn main() {}
