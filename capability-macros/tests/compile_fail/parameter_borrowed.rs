use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total(_name: &str, _years: Option<&[u16]>) {}

fn main() {}
