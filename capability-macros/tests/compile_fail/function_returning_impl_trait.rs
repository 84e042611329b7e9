use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total() -> impl Future<Output = u64> {
    async { 0 }
}

fn main() {}
