use capability_runtime::{Result, capability};

async fn describe() -> Result<String> {
    Ok(String::new())
}

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", preview = describe)]
fn total() {}

fn main() {}
