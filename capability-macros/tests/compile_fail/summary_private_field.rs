use capability_runtime::capability;

mod money {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub struct Refund {
        cents: u64,
    }
}

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", summary = "Refund {cents}")]
fn refund(_input: money::Refund) {}

fn main() {}
