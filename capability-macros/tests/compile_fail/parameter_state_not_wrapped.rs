use capability_runtime::capability;

struct Ledger;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total(_ledger: std::sync::Arc<Ledger>) {}

fn main() {}
