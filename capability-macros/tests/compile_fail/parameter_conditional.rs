use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total(#[cfg(unix)] _year: u16) {}

fn main() {}
