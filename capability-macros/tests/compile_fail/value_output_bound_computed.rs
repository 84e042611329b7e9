use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", max_output_bytes = 64 * 1024)]
fn total() {}

fn main() {}
