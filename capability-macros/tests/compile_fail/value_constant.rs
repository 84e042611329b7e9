use capability_runtime::capability;

const RISK: &str = "low";

/// Add up the ledger.
#[capability(side_effect = "read", risk = RISK)]
fn total() {}

fn main() {}
