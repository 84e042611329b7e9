use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", summary = "Total of {year")]
fn total(_year: u16) {}

fn main() {}
