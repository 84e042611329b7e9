use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", version = env!("CARGO_PKG_VERSION"))]
fn total() {}

fn main() {}
