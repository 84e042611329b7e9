use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", summary = "Refund {payee.name}")]
fn total() {}

fn main() {}
