use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", id = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")]
fn total() {}

fn main() {}
