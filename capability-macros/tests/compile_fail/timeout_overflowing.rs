use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", timeout = "99999999999999999999h")]
fn total() {}

fn main() {}
