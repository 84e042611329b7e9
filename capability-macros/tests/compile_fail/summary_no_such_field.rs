use capability_runtime::capability;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Refund {
    invoice_id: u64,
    cents: u64,
}

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", summary = "Refund {cent}")]
fn refund(_input: Refund) {}

fn main() {}
