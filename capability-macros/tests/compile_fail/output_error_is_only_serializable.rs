use capability_runtime::capability;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Leaky;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total() -> Result<u64, Leaky> {
    Err(Leaky)
}

fn main() {}
