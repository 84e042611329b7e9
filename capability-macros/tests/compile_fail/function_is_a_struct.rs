use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
struct Total;

fn main() {
    let _ = Total;
}
