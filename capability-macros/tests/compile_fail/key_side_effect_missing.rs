use capability_runtime::capability;

/// Add up the ledger.
#[capability(risk = "low")]
fn total() {}

fn main() {}
