use capability_runtime::capability;

#[derive(serde::Deserialize)]
struct Refund;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
async fn refund(_id: u64, _input: Refund) {}

fn main() {}
