use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", validate = "check")]
fn total() {}

fn main() {}
