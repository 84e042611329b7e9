use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total((_from, _to): (u16, u16), _account: String) {}

fn main() {}
