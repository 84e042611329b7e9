use capability_runtime::{Result, capability};

struct Total;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
async fn total() -> Result<Total> {
    Ok(Total)
}

fn main() {}
