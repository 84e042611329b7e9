use capability_runtime::capability;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Refund {
    invoice_id: u64,
    cents: u64,
}

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", idempotency_key = "request")]
fn refund(_input: Refund) {}

fn main() {}
