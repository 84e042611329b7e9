use capability_runtime::capability;

struct Refund;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn refund(_input: Refund) {}

fn main() {}
