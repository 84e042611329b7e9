use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", summary = "Refund {amount}")]
fn refund(_id: u64, _cents: u64) {}

fn main() {}
