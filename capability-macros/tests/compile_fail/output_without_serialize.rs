use capability_runtime::capability;

#[derive(schemars::JsonSchema)]
struct Total;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total() -> Total {
    Total
}

fn main() {}
